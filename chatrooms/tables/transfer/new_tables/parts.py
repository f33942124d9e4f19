"""One file or sheet on its way to becoming a table."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import IO

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.transfer import COLUMN_MISMATCH
from chatrooms.tables.notation.readings import inferred_type
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schemas import MAX_NAME, ColumnSpec, TableSpec
from chatrooms.tables.transfer.columns import matching
from chatrooms.tables.transfer.columns.study import SKIPPED, Study
from chatrooms.tables.transfer.files.layout import find_layout
from chatrooms.tables.transfer.files.sources import is_workbook, open_source
from chatrooms.tables.transfer.new_tables.numbering import Numbering, numbering_of
from chatrooms.tables.transfer.new_tables.profiles import Profiles
from chatrooms.tables.transfer.schemas import ColumnChoice, ImportOptions, ImportReport, MissedLink

_UNNAMED_SHEET = re.compile(r"(sheet|工作表|tabelle|feuil|hoja|シート) ?\d*", re.IGNORECASE)


@dataclass(eq=False)
class Part:
    file: IO[bytes]
    options: ImportOptions
    place: int = 1
    """Links name it by this, as `#2`."""
    title: str = ""
    """From the file or sheet. Suggestions go by this, so that typing another name does not change them."""
    name: str = ""
    refusal: Refusal | None = None
    report: ImportReport | None = None
    choices: list[ColumnChoice] = field(default_factory=list)
    """The caller's, and then those suggested."""
    keys: list[int] = field(default_factory=list)
    unique: set[int] = field(default_factory=set)
    label: int | None = None
    missed_links: list[MissedLink] = field(default_factory=list)
    numberings: dict[int, Numbering] = field(default_factory=dict)
    study: Study = field(init=False, repr=False)
    profiles: Profiles = field(init=False, repr=False)

    @property
    def file_name(self) -> str:
        return file_name(self.file)

    @property
    def origin(self) -> str:
        return " › ".join(filter(None, (self.file_name, self.options.sheet)))

    @contextmanager
    def noting_refusal(self) -> Iterator[None]:
        """The other parts go on, so that a preview has every part's question at once."""
        try:
            yield
        except Refusal as refusal:
            self.refusal = refusal

    def read(self, stack: ExitStack) -> None:
        """The first pass. The file stays open until the stack closes."""
        self._name_after(self.options.sheet)
        with self.noting_refusal(), ExitStack() as opened:
            source = opened.enter_context(open_source(self.file, self.options))
            self._name_after(source.workbook.sheet if source.workbook else None)
            layout = find_layout(source, self.options)
            self.choices, self.profiles = matching.column_choices(layout), Profiles(layout)
            self.keys = list(dict.fromkeys(matching.position_of(layout, key, "key") for key in self.options.keys))
            self.unique = set(self.keys) if len(self.keys) == 1 else set()
            if self.options.label:
                self.label = matching.position_of(layout, self.options.label, "label")
            self.study = Study.of(
                layout, self.choices, self._types, self.profiles.add if self.options.suggest else None
            )
            if not self.study.wanted_positions:
                raise COLUMN_MISMATCH(_("No column of the file is left to import."), parameter="columns")
            stack.enter_context(opened.pop_all())

    def type_at(self, position: int) -> str:
        study = self.study
        return self.choices[position].type or inferred_type(study.surveys[position], study.readings[position])[0]

    def name_at(self, position: int) -> str:
        return self.choices[position].name or self.study.surveys[position].name

    def choose(self, position: int, **settings: object) -> None:
        self.choices[position] = self.choices[position].model_copy(update=settings)

    def spec(self) -> TableSpec:
        if self._types != [survey.type for survey in self.study.surveys]:
            self.study = Study.of(self.study.layout, self.choices, self._types)
        columns = {at: self._column(at) for at in self.study.wanted_positions}
        if workbook := self.study.layout.source.workbook:
            read_as = {at: None if at in self.numberings else column.type for at, column in columns.items()}
            workbook.read_as([read_as.get(at) for at in range(len(self.choices))])
        label = columns[self.label].name if self.label in columns else None
        keys = [columns[at].name for at in self.keys if at in columns]
        together = [keys] if len(keys) > 1 else []
        return TableSpec(name=self.name, columns=list(columns.values()), label=label, unique_together=together)

    def _column(self, position: int) -> ColumnSpec:
        survey, choice = self.study.surveys[position], self.choices[position]
        column = matching.new_column(survey, self.study.readings[position], choice, position in self.unique)
        kind = COLUMN_TYPES[column.type]
        if kind.has_scale:
            matching.refuse_lookalikes(survey, position)
        if kind.numbered:
            self.numberings[position] = numbering_of(self.study, position)
            column.prefix, column.unique = self.numberings[position].prefix, True
        return column

    @property
    def _types(self) -> list[str | None]:
        """An autonumber's cells are read as they would be with no type."""
        types = (SKIPPED if choice.skip else choice.type for choice in self.choices)
        return [None if type in COLUMN_TYPES and COLUMN_TYPES[type].numbered else type for type in types]

    def _name_after(self, sheet: str | None) -> None:
        is_named = sheet and self.options.suggest and not _UNNAMED_SHEET.fullmatch(sheet)
        title = str(sheet) if is_named else PurePath(self.file_name).stem
        self.title = "".join(filter(str.isprintable, title))[: MAX_NAME - 10].strip() or "Import"
        self.name = self.options.name or self.title


def file_name(file: IO[bytes]) -> str:
    return str(getattr(file, "name", ""))


def sheets_of(file: IO[bytes]) -> Sequence[str | None]:
    """A workbook's visible sheets. A text file, and a workbook that cannot be read, is one part with no sheet."""
    if is_workbook(file):
        with suppress(Refusal), open_source(file, ImportOptions()) as source:
            assert source.workbook
            return source.workbook.visible_sheets
    return [None]
