"""What the import page shows of each file or sheet before anything is saved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.limits import MAX_KEY_COLUMNS
from chatrooms.tables.pages.fields import TYPES, managed_tables
from chatrooms.tables.pages.imports.form import RARE_OPTIONS, FileColumn, FileForm
from chatrooms.tables.pages.imports.questions import (
    ADD,
    ANSWER_LABELS,
    ASKED_ONCE,
    CHOICES,
    Question,
    lacking,
    question_of,
)
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.transfer.columns.matching import is_importable
from chatrooms.tables.transfer.files.sources import is_workbook
from chatrooms.tables.transfer.importing import import_layout, layout_for
from chatrooms.tables.transfer.new_tables.importing import import_parts
from chatrooms.tables.transfer.new_tables.parts import file_name
from chatrooms.tables.transfer.schemas import ImportedColumn, ImportReport

_ROWS_SHOWN = 10
_ROWS_SHOWN_OF_SEVERAL = 5
_TYPES = [name for name, kind in COLUMN_TYPES.items() if (kind.importable or kind.numbered) and not kind.holds_link]

Groups = list[tuple[str, list[tuple[str, Any]]]]


@dataclass
class Preview:
    form: FileForm
    report: ImportReport | None = None
    refusal: Refusal | None = None
    name: str = ""
    destinations: Groups = field(default_factory=list)
    """What a column of the file can become."""
    asks_for: list["Preview"] = field(default_factory=list)
    """Later files or sheets with the same question, which take this one's answer."""
    asked_under: str = ""
    """The earlier file or sheet that asks this one's question."""

    choices = CHOICES

    @property
    def origin(self) -> str:
        return " › ".join(filter(None, (file_name(self.form.file), self.form.given.get("sheet"))))

    @property
    def is_workbook(self) -> bool:
        return is_workbook(self.form.file)

    @property
    def facts(self) -> dict[str, Any]:
        return self.refusal.extra if self.refusal else {}

    @property
    def asked(self) -> str:
        return str(self.facts.get("parameter", ""))

    @cached_property
    def question(self) -> Question | None:
        return question_of(self.refusal, may_add=self.may_add) if self.refusal else None

    @property
    def may_add(self) -> bool:
        return bool(self.form.into and self.form.into.can_manage)

    @property
    def passed_over(self) -> str:
        """Says which columns are left out only because the table lacks them."""
        names = [each.header or f"#{each.position}" for each in self._reported if each.unknown]
        return lacking(names) if names else ""

    @property
    def added(self) -> str:
        return ", ".join(f"{each.name} ({TYPES[each.type][0]})" for each in self._reported if each.added and each.type)

    @property
    def _reported(self) -> list[ImportedColumn]:
        return self.report.columns if self.report else []

    @property
    def bad_cell_count(self) -> int:
        return len(self.facts.get("bad_cells", ())) + int(self.facts.get("more_bad_cells", 0))

    @property
    def unfit_columns(self) -> list[dict[str, Any]]:
        """Those with a listed cell that does not fit their type."""
        cells = self.facts["bad_cells"] if "header" in self.facts else []
        return list(
            {each["position"]: {"position": each["position"], "column": each["header"]} for each in cells}.values()
        )

    @property
    def answered_fields(self) -> str:
        """A selector for the fields that an answer sets."""
        if self.asked == "columns":
            return self.asked_columns_selector
        return ", ".join(f"#{each.form.prefix}{self.asked}" for each in (self, *self.asks_for))

    @property
    def asked_columns_selector(self) -> str:
        return f'[data-asked][name="{self.form.prefix}choice"]'

    @property
    def others_asked_for(self) -> str:
        return ", ".join(each.origin for each in self.asks_for)

    @property
    def answers(self) -> list[tuple[str, Any, Any, str | None]]:
        return [(name, label, CHOICES[name], self.form.given.get(name)) for name, label in ANSWER_LABELS.items()]

    @property
    def more_keys(self) -> list[str]:
        """The keys after the first, and an empty place for another."""
        keys = self.form.keys
        return [*keys[1:], ""][: MAX_KEY_COLUMNS - 1] if keys else []

    @property
    def nulls(self) -> str | None:
        return self.report.nulls if self.report else self.form.given.get("nulls")

    @property
    def shows_more(self) -> bool:
        return self.asked in RARE_OPTIONS or any(map(self.form.given.get, RARE_OPTIONS))

    @property
    def sheets(self) -> list[str]:
        if self.report:
            return self.report.sheets
        asked = self.facts.get("choices" if self.asked == "sheet" else "sheets")
        return list(asked or self.form.given.getlist("sheets") or [])

    @property
    def sheet(self) -> str | None:
        return self.report.sheet if self.report else self.facts.get("sheet") or self.form.given.get("sheet")

    @property
    def links(self) -> list[ImportedColumn]:
        return [column for column in self._reported if column.table]

    @property
    def labels(self) -> list[tuple[str, str]]:
        fit = (each for each in self._reported if each.type and COLUMN_TYPES[each.type].can_be_label)
        return [(f"#{each.position}", str(each.name)) for each in fit]

    @property
    def rows(self) -> list[Any]:
        if not self.report:
            return []
        skipped = [column.skipped for column in self.report.columns]
        count = _ROWS_SHOWN_OF_SEVERAL if self.form.prefix else _ROWS_SHOWN
        return [zip(row, skipped, strict=True) for row in self.report.rows[:count]]

    @cached_property
    def columns(self) -> list[FileColumn]:
        return self._reported_columns(self.report) if self.report else self._asked_columns()

    def _reported_columns(self, report: ImportReport) -> list[FileColumn]:
        chosen = {column.reference: column.choice for column in self.form.columns}
        return [
            FileColumn(
                f"#{column.position}",
                column.header or column.name or "",
                chosen.get(f"#{column.position}") or chosen.get(column.header, ""),
                self._found(column),
                is_unknown=column.unknown,
            )
            for column in report.columns
        ]

    def _found(self, column: ImportedColumn) -> str:
        if column.skipped:
            return _("Not imported")
        if self.form.into:
            return str(column.name)
        return f"→ {column.table}" if column.table else str(TYPES[column.type or "text"][0])

    def _asked_columns(self) -> list[FileColumn]:
        """Those that were posted, and those in question. In a new table, a doubtful column can be made text."""
        asked = self.facts.get("unknown") or self.unfit_columns
        if not asked and "position" in self.facts and (self.asked == "columns" or not self.form.into):
            asked = [self.facts]
        columns = {column.reference: column for column in self.form.columns}
        for each in asked:
            reference = f"#{each['position']}"
            posted = columns.get(reference) or columns.pop(each["column"], None) or FileColumn("", each["column"])
            columns[reference] = replace(posted, reference=reference, is_asked=True)
        return list(columns.values())


def previews_of(access: RoomAccess, forms: Sequence[FileForm]) -> list[Preview]:
    into = forms[0].into
    if into is None:
        return _new_tables(access, forms)
    (form,) = forms
    form.recall()
    columns = [(column.id, column.name) for column in into.table.columns if is_importable(column)]
    added = [(name, _("New: {type}").format(type=TYPES[name][0])) for name in _TYPES if COLUMN_TYPES[name].importable]
    added = [(ADD, _("Add as a new column")), *added] if into.can_manage else []
    preview = Preview(form, destinations=[(_("Columns"), columns), (_("Add to the table"), added)])
    try:
        with layout_for(access, into.table.id, form.file, form.options(preview=True)) as layout:
            form.fit_to(layout.headers)
            preview.report = import_layout(access, into.table.id, replace(layout, options=form.options(preview=True)))
    except Refusal as refusal:
        preview.refusal = refusal
    return [preview]


def _new_tables(access: RoomAccess, forms: Sequence[FileForm]) -> list[Preview]:
    previews = {form.place: Preview(form, name=form.given.get("name", "")) for form in forms}
    parts = []
    for form in (form for form in forms if not form.is_left_out):
        try:
            parts.append(form.part(preview=True))
        except Refusal as refusal:
            previews[form.place].refusal = refusal
    kept = import_parts(access, parts) if parts else []
    for part in parts:
        if part in kept:
            previews[part.place] = Preview(previews[part.place].form, part.report, part.refusal, part.name)
        else:
            del previews[part.place]
    others = [(f"link {table.id}", f"→ {table.name}") for table in managed_tables(access)]
    for place, preview in previews.items():
        beside = [(f"link #{part.place}", f"→ {part.name}") for part in kept if part.place != place]
        preview.destinations = [
            (_("Type"), [(name, TYPES[name][0]) for name in _TYPES]),
            (_("Links to"), [("link", _("→ Another row of this file")), *beside]),
            (_("Links to a table of this room"), others),
        ]
    _ask_once(previews.values())
    return list(previews.values())


def _ask_once(previews: Iterable[Preview]) -> None:
    askers: dict[tuple[str, ...], Preview] = {}
    for preview in previews:
        if preview.asked in ASKED_ONCE and preview.question and preview.question.answers:
            asker = askers.setdefault((preview.asked, *preview.facts["choices"]), preview)
            if asker is not preview:
                asker.asks_for.append(preview)
                preview.asked_under = asker.origin
