"""A record's values as form controls, and what those controls send back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from chatrooms.core.web.pages import FieldErrors
from chatrooms.tables.attachments import upload_file
from chatrooms.tables.notation.typed import read_typed
from chatrooms.tables.pages.cells import Record, colour_of, file_url, form_texts, shown_text
from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.schema.column_types import BadValue


@dataclass(frozen=True)
class Control:
    sheet: Sheet
    field: Field
    record: Record
    is_locked: bool = False

    @property
    def editable(self) -> bool:
        return self.field.editable and not self.is_locked

    @property
    def value(self) -> Any:
        return self.record["values"].get(self.field.key)

    @property
    def texts(self) -> list[str]:
        return form_texts(self.field, self.value)

    @property
    def text(self) -> str:
        return "".join(self.texts[:1])

    @property
    def shown(self) -> str:
        return shown_text(self.field, self.record)

    @property
    def options(self) -> list[tuple[str, str]]:
        return [(option, colour_of(self.field, option)) for option in self.field.column.options]

    @property
    def files(self) -> list[dict[str, Any]]:
        return [{**file, "url": file_url(self.sheet, self.record, file)} for file in self.value or ()]

    @property
    def choices_url(self) -> str:
        return f"{self.sheet.url}/columns/{self.field.id}/choices"


def controls_for(sheet: Sheet, record: Record, locked: frozenset[str] = frozenset()) -> list[Control]:
    return [Control(sheet, field, record, field.id in locked) for field in sheet.fields.values()]


def posted_texts(request: HttpRequest, sheet: Sheet) -> dict[str, list[str]]:
    """What the controls of the fields that the form lists hold, by column id. Files are stored, and give their ids."""
    posted = {}
    for field in map(sheet.field, request.POST.getlist("field")):
        files = request.FILES.getlist(f"{field.id}-new") if field.kind.holds_files else []
        posted[field.id] = request.POST.getlist(field.id) + [str(upload_file(sheet.access, file).id) for file in files]
    return posted


def read_texts(sheet: Sheet, posted: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    values, errors = {}, {}
    for field in map(sheet.field, posted):
        try:
            values[field.id] = read_control(field, posted[field.id])
            if values[field.id] is None and field.column.required:
                errors[field.id] = _("{column} is required.").format(column=field.name)
        except BadValue as error:
            errors[field.id] = error.about(field.name)
    if errors:
        raise FieldErrors(errors)
    return values


def read_control(field: Field, texts: Sequence[str]) -> Any:
    kind, rules = field.column.kind, field.column.rules
    if field.kind.is_boolean:
        return any(kind.read_text(text, rules) for text in texts)
    if field.kind.is_list:
        return kind.read([text for text in texts if text], rules)
    # Browsers send each line break as CR LF.
    text = "".join(texts[:1]).replace("\r\n", "\n")
    return kind.to_json(read_typed(kind, text, rules, field.format), rules)
