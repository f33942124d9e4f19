"""The sequences that give records their ids. Under a table's lock, its next records get the ids that follow."""

from collections.abc import Callable, Iterable
from functools import partial

from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.sql import execute, fetch_column, fetch_row


def last_record_id(table: SnapshotTable) -> int:
    """Deleted records count, since the change log still knows their ids."""
    last = "SELECT coalesce(pg_sequence_last_value(pg_get_serial_sequence(%s, 'id')::regclass), 0)"
    return int(fetch_column(last, [table.relation])[0])


def take_ids(table: SnapshotTable, count: int) -> int:
    """Gives the last of them."""
    taking = "SELECT setval(name, nextval(name) + %s - 1) FROM pg_get_serial_sequence(%s, 'id') name"
    return int(fetch_column(taking, [count, table.relation])[0])


def move_ids_on(table: SnapshotTable) -> None:
    """Past the highest id. A sequence does not roll back, so this comes last and never in a trial."""
    fetch_column(f"SELECT setval(pg_get_serial_sequence(%s, 'id'), max(id)) FROM {table.relation}", [table.relation])


def mark_ids(tables: Iterable[SnapshotTable]) -> Callable[[], None]:
    """Gives a function that winds the sequences back to where they are now."""
    sequences = fetch_row(
        "SELECT array_agg(name), array_agg(pg_sequence_last_value(name::regclass)) "
        "FROM unnest(%s::text[]) relation, pg_get_serial_sequence(relation, 'id') name",
        [[table.relation for table in tables]],
    )
    winding = (
        "SELECT setval(name::regclass, coalesce(last, 1), last IS NOT NULL) "
        "FROM unnest(%s::text[], %s::bigint[]) sequences (name, last)"
    )
    return partial(execute, winding, sequences)
