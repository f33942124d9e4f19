"""What staged rows with a key would do to the records, as their writer sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from chatrooms.expressions import Value, to_text
from chatrooms.tables.reads.labels import reference_label_sql
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotColumn
from chatrooms.tables.sql import fetch_all
from chatrooms.tables.writes.edits.keyed_rows import Keyed
from chatrooms.tables.writes.edits.proposals import is_blank_sql

ROWS_NAMED = 50
_SHOWN_CHARACTERS = 200


@dataclass
class Differences:
    """Rows are named by their position, and only the first are."""

    unmatched: int = 0
    unmatched_rows: list[int] = field(default_factory=list)
    changes: dict[int, list[tuple[str, str | None, str | None]]] = field(default_factory=dict)
    """A column's name, with its old and new value as text."""

    def find_unmatched(self, keyed: Keyed) -> None:
        found = fetch_all(
            f"SELECT position, count(*) OVER () FROM {keyed.stage} staged WHERE {keyed.is_new} "
            f"ORDER BY position LIMIT {ROWS_NAMED}"
        )
        self.unmatched, self.unmatched_rows = found[0][1] if found else 0, [row[0] for row in found]

    def find_changes(self, reader: Reader, keyed: Keyed, columns: Sequence[SnapshotColumn], keeps: bool) -> None:
        differs = [
            f"(live.{each.id} IS DISTINCT FROM staged.{each.id}"
            + (f" AND NOT {is_blank_sql(f'staged.{each.id}', each)})" if keeps else ")")
            for each in columns
        ]
        if not differs:
            return
        cells = (
            f"CASE WHEN {condition} THEN ARRAY[{_shown(reader, each, 'live')}, {_shown(reader, each, 'staged')}] END"
            for condition, each in zip(differs, columns, strict=True)
        )
        first = f"SELECT position FROM {keyed.joined} WHERE {' OR '.join(differs)} ORDER BY position LIMIT {ROWS_NAMED}"
        rows = fetch_all(
            f"SELECT position, {', '.join(cells)} FROM {keyed.joined} WHERE position IN ({first}) ORDER BY position"
        )
        self.changes = {
            position: [(column.name, pair[0], pair[1]) for column, pair in zip(columns, pairs, strict=True) if pair]
            for position, *pairs in rows
        }


def _shown(reader: Reader, column: SnapshotColumn, row: str) -> str:
    value = Value(f"{row}.{column.id}", reader.column(column.id).value.type)
    if column.kind.shown_by_name:
        text = f"coalesce({reference_label_sql(reader, value) or 'NULL'}, '#' || {value.sql})"
    else:
        text = to_text(value, reader.snapshot.time_zone)
    return f"left(nullif({text}, ''), {_SHOWN_CHARACTERS})"
