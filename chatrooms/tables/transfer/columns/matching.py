"""Which column of the table each column of the file goes into."""

from collections.abc import Mapping, Sequence

from django.utils.translation import gettext as _

from chatrooms.core.errors.transfer import AMBIGUOUS_FILE, COLUMN_MISMATCH
from chatrooms.core.schemas import parse
from chatrooms.expressions import did_you_mean
from chatrooms.tables.notation.missing import is_missing
from chatrooms.tables.notation.readings import inferred_type
from chatrooms.tables.notation.survey import Survey
from chatrooms.tables.schema.column_types import COLUMN_TYPES, BadValue
from chatrooms.tables.schema.column_types.choices import split_options
from chatrooms.tables.schema.column_types.scalars import MAX_SCALE
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.schemas import MAX_NAME, ColumnSpec
from chatrooms.tables.transfer.files.layout import Layout, folded
from chatrooms.tables.transfer.schemas import ColumnChoice


def column_choices(layout: Layout) -> list[ColumnChoice]:
    """The caller's choice, or the default, for each column of the file."""
    choices = [ColumnChoice()] * len(layout.headers)
    for name, choice in layout.options.columns.items():
        choices[position_of(layout, name, "columns")] = choice
    return choices


def find_position(headers: Sequence[str], name: str) -> int | None:
    """Of the column with this header, or this place such as `#3`."""
    places = [f"#{position + 1}" for position in range(len(headers))]
    for candidates, wanted in ((places, name), (headers, name), (map(folded, headers), folded(name))):
        for position, candidate in enumerate(candidates):
            if candidate == wanted:
                return position
    return None


def position_of(layout: Layout, name: str, parameter: str) -> int:
    if (position := find_position(layout.headers, name)) is not None:
        return position
    hint = did_you_mean(name, filter(None, layout.headers)) or ""
    raise COLUMN_MISMATCH(
        _("`{parameter}` names '{name}', which the file has no column for. {hint}").format(
            parameter=parameter, name=name, hint=hint
        ),
        parameter=parameter,
    )


def new_column(survey: Survey, readings: Sequence[str], choice: ColumnChoice, is_key: bool) -> ColumnSpec:
    type, scale = (choice.type, choice.scale) if choice.type else inferred_type(survey, readings)
    kind = COLUMN_TYPES[type]
    if kind.has_scale:
        found = min(survey.marks[readings[0]].scale, MAX_SCALE) or None
        scale = next((each for each in (choice.scale, scale, found) if each is not None), None)
    options = choice.options or (_options_found(survey) if kind.has_options else None)
    fields = {"type": type, "scale": scale, "options": options, "table": choice.table, "unique": is_key}
    return parse(ColumnSpec, {"name": choice.name or survey.name, **fields})


def refuse_lookalikes(survey: Survey, position: int) -> None:
    """As numbers, versions 1.1 and 1.10 would be one."""
    if lookalikes := survey.lookalikes:
        shorter, longer, row = lookalikes
        message = _(
            "Row {row}, column {column}: as numbers, '{longer}' and '{shorter}' are the same. In `columns`, give it "
            "the `type` text to keep them apart, or decimal."
        )
        raise AMBIGUOUS_FILE(
            message.format(row=row, column=survey.name, longer=longer, shorter=shorter),
            row=row,
            column=survey.name,
            position=position + 1,
            value=longer,
            other=shorter,
            parameter="columns",
            choices=["text", "decimal"],
        )


def matched_columns(layout: Layout, table: SnapshotTable, choices: Sequence[ColumnChoice]) -> dict[int, SnapshotColumn]:
    """By position in the file. Columns that share a name are matched in order."""
    matched = {
        position: table.named_column(choice.column)
        for position, choice in enumerate(choices)
        if choice.column and not choice.skip
    }
    if len({column.id for column in matched.values()}) < len(matched):
        ids = [column.id for column in matched.values()]
        twice = next(column.name for column in matched.values() if ids.count(column.id) > 1)
        message = _("`columns` sends two of the file's columns to the same column.")
        raise COLUMN_MISMATCH(message, parameter="columns", twice=twice)
    for form in (str, folded):
        for position, header in enumerate(layout.headers):
            if position in matched or choices[position].skip:
                continue
            taken = {column.id for column in matched.values()}
            new_name = choices[position].name if choices[position].add else None
            wanted = form(new_name or header or f"Column {position + 1}")
            named = (c for c in table.columns if c.id not in taken and wanted in (c.id, form(c.name)))
            if column := next(named, None):
                matched[position] = column
    return dict(sorted(matched.items()))


def is_importable(column: SnapshotColumn) -> bool:
    """An export also holds computed values, autonumbers and file names, which an import passes over."""
    return column.kind.importable


def refuse_stray_columns(strays: Mapping[int, str], table: SnapshotTable, matched: Sequence[SnapshotColumn]) -> None:
    """A column that the table lacks is passed over only when it cannot be another name for one that it has."""
    unfilled = [column.name for column in table.columns if is_importable(column) and column not in matched]
    if strays and (unfilled or not matched):
        first = next(iter(strays.values()))
        raise COLUMN_MISMATCH(
            _(
                '{table} has no column for \'{name}\'. {hint} In `columns`, give it {{"column": "its '
                'name in the table"}}, {{"add": true}} or {{"skip": true}}.'
            ).format(table=table.name, name=first, hint=did_you_mean(first, unfilled) or ""),
            column=first,
            unknown=[{"column": name, "position": at + 1} for at, name in strays.items()],
            parameter="columns",
            choices=unfilled,
        )


def _options_found(survey: Survey) -> list[str]:
    options: dict[str, None] = {}
    for text in survey.values:
        try:
            named = split_options(text) if survey.kind and survey.kind.is_list else [text]
        except BadValue:
            continue  # The second pass refuses it, with its row.
        options |= {option: None for option in named if len(option) <= MAX_NAME and not is_missing(option)}
    return list(options)
