"""Reads the import form. With several files or sheets, the fields of each start with its place, as in `p2-name`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import IO, Any, cast
from uuid import UUID

from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import FieldErrors
from chatrooms.tables import permissions
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.imports.questions import ADD, ANSWER_LABELS, SKIP
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.transfer import mappings
from chatrooms.tables.transfer.columns.matching import find_position
from chatrooms.tables.transfer.new_tables.importing import every_sheet
from chatrooms.tables.transfer.new_tables.parts import Part
from chatrooms.tables.transfer.schemas import ImportOptions

RARE_OPTIONS = ("separator", "header_row", "first_row", "last_row", "date_order", "calendar", "decimal_mark")
_OPTIONS = ("label", "sheet", "encoding", "nulls", *RARE_OPTIONS, *ANSWER_LABELS)


@dataclass(frozen=True)
class FileColumn:
    reference: str
    """The column's header, or its position, such as `#3`."""
    header: str
    choice: str = ""
    """A type, `link <table>`, a column id, `add` or `skip`; empty leaves it to the importer."""
    found: str = ""
    """What the importer made of it, in words."""
    is_asked: bool = False
    is_unknown: bool = False
    """It is passed over because the table has no such column."""


@dataclass
class FileForm:
    """The fields for one file or sheet."""

    file: IO[bytes]
    given: QueryDict
    into: Sheet | None = None
    place: int = 1
    prefix: str = ""

    @property
    def is_left_out(self) -> bool:
        return bool(self.prefix) and "name" in self.given and "included" not in self.given

    @property
    def name(self) -> str:
        """The name, only if it was typed, so that the suggested name can follow the sheet."""
        name = self.given.get("name", "").strip()
        return "" if name == self.given.get("suggested_name") else name

    @property
    def keys(self) -> list[str]:
        """The later ones count only while there is a first."""
        return (
            list(dict.fromkeys(filter(None, self.given.getlist("key")))) if any(self.given.getlist("key")[:1]) else []
        )

    def recall(self) -> None:
        """Fills a form that has not been shown yet as it was for the table's last such file."""
        assert self.into
        if self.given.get("recalled") in ("yes", "no"):
            return
        sheet, forgets = self.given.get("sheet", ""), self.given.get("recalled") == "forget"
        earlier = None if forgets else mappings.recall(self.into.table, self.file, sheet or None)
        self.given = QueryDict(mutable=True) if earlier or forgets else self.given.copy()
        self.given.update({"sheet": sheet, "recalled": "yes" if earlier else "no"})
        if earlier:
            self.given.update({name: str(value) for name in _OPTIONS if (value := getattr(earlier, name)) is not None})
            self.given["update_only"] = "true" if earlier.update_only else ""
            self.given.setlist("key", earlier.keys)
            for reference, choice in earlier.columns.items():
                self.given.update(
                    {"reference": reference, "header": choice.name or "", "choice": choice.column or SKIP}
                )

    @cached_property
    def columns(self) -> list[FileColumn]:
        rows = zip(*map(self.given.getlist, ("reference", "header", "choice")), strict=False)
        return [FileColumn(reference, header, choice) for reference, header, choice in rows]

    def fit_to(self, headers: Sequence[str]) -> None:
        """Keeps the choices for the columns that the file has now. It may have been corrected since they were made."""
        placed = ((find_position(headers, each.reference), each) for each in self.columns)
        self.columns = [replace(each, reference=f"#{at + 1}") for at, each in placed if at is not None]

    def options(self, preview: bool) -> ImportOptions:
        given: dict[str, Any] = {name: self.given.get(name, "") for name in _OPTIONS}
        given |= {"key": self.keys, "update_only": bool(self.keys and self.given.get("update_only"))}
        given["columns"] = {each.reference: self._choice(each.choice) for each in self.columns if each.choice}
        return parse(ImportOptions, {**given, "name": self.name, "preview": preview, "suggest": True})

    def part(self, preview: bool) -> Part:
        return Part(self.file, self.options(preview), self.place)

    def _choice(self, choice: str) -> dict[str, Any]:
        if choice == SKIP:
            return {"skip": True}
        type_name, _space, table = choice.partition(" ")
        if not self.into:
            return {"type": type_name, "table": table or None}
        if choice == ADD or choice in COLUMN_TYPES:
            return {"add": True, "type": None if choice == ADD else choice}
        return {"column": choice}


def destination(access: RoomAccess, table_id: UUID | str | None) -> Sheet | None:
    if table_id is None:
        return None
    sheet = Sheet.open(access, table_id)
    permissions.require_write(access, sheet.table)
    return sheet


def posted_forms(request: HttpRequest, into: Sheet | None) -> list[FileForm]:
    files = cast(list[IO[bytes]], request.FILES.getlist("file"))
    if not files:
        raise FieldErrors({"file": _("Choose a file.")})
    if into and len(files) > 1:
        raise FieldErrors({"file": _("Choose one file to import into this table.")})
    if into or (len(files) == 1 and not request.POST.get("every_sheet")):
        return [FileForm(files[0], request.POST, into)]
    forms = []
    for place, choice in enumerate(every_sheet(files), start=1):
        prefix, given = f"p{place}-", QueryDict(mutable=True)
        for name, values in request.POST.lists():
            if name.startswith(prefix):
                given.setlist(name.removeprefix(prefix), values)
        given["sheet"] = choice.sheet or ""
        forms.append(FileForm(files[int(choice.file[1:]) - 1], given, None, place, prefix))
    return forms
