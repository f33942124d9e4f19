"""Effects laid out for people: a table each, only the columns that matter, and names in place of ids."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.permissions import readable_ids
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import link_labels
from chatrooms.tables.schema.formats import unrounded_text
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.writes.log.held_values import HeldValues, held_values
from chatrooms.tables.writes.runs.listing import user_names
from chatrooms.tables.writes.schemas import Effect


@dataclass(frozen=True)
class Cell:
    """`before` is None unless the value changed. Empty text is an empty value."""

    text: str
    before: str | None
    numeric: bool
    column: str


@dataclass(frozen=True)
class Row:
    op: str
    record_id: int
    cells: list[Cell]


@dataclass(frozen=True)
class Comparison:
    table_id: str
    name: str
    columns: list[tuple[str, bool]]
    rows: list[Row]
    counts: dict[str, int]


def compare(access: RoomAccess, effects: Sequence[Effect], held_in: UUID | None = None) -> list[Comparison]:
    """Give the run that they are `held_in`, and the computed values that made it wait are shown too."""
    reader = Reader(access)
    by_table = defaultdict(list)
    for effect in effects:
        if effect.table_id in reader.snapshot.table_ids:
            by_table[effect.table_id].append(effect)
    groups = [(reader.visible(reader.snapshot.table(table_id)), group) for table_id, group in by_table.items()]
    names = _Names(access, groups)
    return [
        _comparison(table, group, names, held_values(reader, held_in, table, group) if held_in else {})
        for table, group in groups
    ]


def value_in_words(access: RoomAccess, table: SnapshotTable, column: SnapshotColumn, value: Any) -> str:
    """With a person or a linked record by name."""
    after = {table.value_keys[column.id]: value}
    effect = Effect(table_id=table.id, table=table.name, record_id=0, op="update", before=None, after=after)
    return _Names(access, [(table, [effect])]).text(column, value)


def _comparison(table: SnapshotTable, effects: list[Effect], names: "_Names", computed: HeldValues) -> Comparison:
    label = label_column(table)
    shown = [
        (column, key)
        for column in table.stored_columns
        for key in [table.value_keys[column.id]]
        if column == label or any(_differs(effect, key) for effect in effects)
    ]
    rows = [Row(effect.op, effect.record_id, [_cell(effect, *each, names) for each in shown]) for effect in effects]
    columns = [(column.name, column.kind.is_number) for column, _key in shown]
    for column, values in computed.items():
        columns.append((column.name, column.kind.is_number))
        for row in rows:
            text = names.text(column, values.get(row.record_id))
            row.cells.append(Cell(text, None, column.kind.is_number, column.name))
    return Comparison(table.id, table.name, columns, rows, dict(Counter(effect.op for effect in effects)))


def _differs(effect: Effect, key: str) -> bool:
    return (effect.before or {}).get(key) != (effect.after or {}).get(key)


def _cell(effect: Effect, column: SnapshotColumn, key: str, names: "_Names") -> Cell:
    value = (effect.after or effect.before or {}).get(key)
    changed = effect.op == "update" and _differs(effect, key)
    before = names.text(column, (effect.before or {}).get(key)) if changed else None
    return Cell(names.text(column, value), before, column.kind.is_number, column.name)


def plain_text(value: Any) -> str:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if isinstance(value, list):
        return ", ".join(map(plain_text, value))
    if isinstance(value, dict):
        return str(value["name"]) if "content_type" in value else plain_text(list(value.values()))
    return "" if value is None else str(value)


class _Names:
    """The people and linked records that some effects mention: a query for people, and one for each linked table."""

    def __init__(self, access: RoomAccess, groups: list[tuple[SnapshotTable, list[Effect]]]) -> None:
        user_ids, linked = set(), defaultdict(set)
        for column, value in _values(groups):
            if column.link_table_id and isinstance(value, int):
                linked[column.link_table_id].add(value)
            elif column.kind.holds_user:
                with suppress(ValueError):
                    user_ids.add(UUID(str(value)))
        readable = readable_ids(access, room_snapshot(access))
        self.people = {str(user_id): name for user_id, name in user_names(user_ids).items()}
        self.records = {
            (table_id, record_id): label
            for table_id in readable & linked.keys()
            for record_id, label in link_labels(access, table_id, linked[table_id]).items()
        }
        # A record that the run makes or deletes may not be in its table.
        for table, effects in groups:
            self.records |= _own_labels(table, effects)

    def text(self, column: SnapshotColumn, value: Any) -> str:
        if column.link_table_id and isinstance(value, int):
            return self.records.get((column.link_table_id, value), f"#{value}")
        if column.kind.holds_user:
            return self.people.get(str(value), plain_text(value))
        if column.kind.has_time and isinstance(value, str):
            with suppress(ValueError):
                return datetime.fromisoformat(value).strftime("%Y-%m-%d %H:%M:%S").removesuffix(":00")
        if column.kind.is_number and column.format and value is not None:
            # The log may hold a value from before the column had this type. A small change must still show.
            with suppress(ArithmeticError, ValueError):
                return unrounded_text(value, column.format)
        return plain_text(value)


def _own_labels(table: SnapshotTable, effects: list[Effect]) -> dict[tuple[str, int], str]:
    column = label_column(table)
    if column is None:
        return {}
    key = table.value_keys[column.id]
    labels = ((effect.record_id, (effect.after or effect.before or {}).get(key)) for effect in effects)
    return {(table.id, record_id): str(label) for record_id, label in labels if label is not None}


def _values(groups: list[tuple[SnapshotTable, list[Effect]]]) -> Iterator[tuple[SnapshotColumn, Any]]:
    for table, effects in groups:
        for column in table.stored_columns:
            if column.kind.shown_by_name:
                key = table.value_keys[column.id]
                for effect in effects:
                    yield from ((column, values.get(key)) for values in (effect.before, effect.after) if values)
