"""Finding records by a few words: in one table for a picker, or in all of a room's for "Jump to"."""

from dataclasses import dataclass
from time import monotonic
from uuid import UUID

from django.db import DatabaseError, transaction

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.reads.choices import Choice, as_choices, choices_sql, helpful_indexes
from chatrooms.tables.reads.index_building import note_read
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import fetch_current, reading, rereading
from chatrooms.tables.reads.statistics import table_sizes
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.sql import CANCELLED, Rows, sqlstate, time_limit_sql

SECONDS = 2.0
"""For a whole room. A table that cannot be searched in its share of them is named, and not waited for."""
SMALL_TABLE_ROWS = 2000
"""Tables up to this size share one statement."""
_EACH_TABLE = 5
_MOST = 20


@dataclass(frozen=True)
class Findings:
    records: list[tuple[SnapshotTable, Choice]]
    with_more: list[SnapshotTable]
    """The tables that have other matches too."""
    unsearched: list[SnapshotTable]


def link_choices(access: RoomAccess, table_id: UUID | str, search: str = "", limit: int = 50) -> list[Choice]:
    def read(reader: Reader, table: SnapshotTable) -> list[Choice]:
        started = monotonic()
        try:
            return as_choices(fetch_current(reader.snapshot, choices_sql(reader, table, search, limit)))
        finally:
            note_read(reader.snapshot, table, helpful_indexes(table) if search else (), monotonic() - started)

    return rereading(access, table_id, read)


def find_records(access: RoomAccess, text: str) -> Findings:
    """Only a record's own values are searched, so a customer's name finds the customer and not each of their orders."""
    return reading(access, lambda reader: _find(reader, text))


def _find(reader: Reader, text: str) -> Findings:
    tables = [reader.visible(table) for table in reader.snapshot.tables if reader.can_read(table)]
    sizes, deadline = table_sizes(tables), monotonic() + SECONDS
    small = [table for table in tables if sizes[table.id] <= SMALL_TABLE_ROWS]
    large = sorted((table for table in tables if sizes[table.id] > SMALL_TABLE_ROWS), key=lambda table: sizes[table.id])
    batches = [batch for batch in (small, *([table] for table in large)) if batch]
    rows, unsearched = Rows(), []
    for place, batch in enumerate(batches):
        # Half of what is left, so that one slow table leaves time for the others.
        seconds = (deadline - monotonic()) / min(2, len(batches) - place)
        found = _search(reader, batch, text, seconds) if seconds > 0.01 else None
        rows += found or []
        unsearched += batch if found is None else []
    ranked, with_more = [], []
    for table in tables:
        own = sorted((row for row in rows if row[4] == table.id), key=lambda row: (row[3], row[0]))
        ranked += [(row[3], table, each) for row, each in zip(own[:_EACH_TABLE], as_choices(own), strict=False)]
    best = [(table, choice) for _rank, table, choice in sorted(ranked, key=lambda each: each[0])[:_MOST]]
    for table in tables:
        if sum(row[4] == table.id for row in rows) > sum(each is table for each, _choice in best):
            with_more.append(table)
    return Findings(best, with_more, unsearched)


def _search(reader: Reader, tables: list[SnapshotTable], text: str, seconds: float) -> Rows | None:
    """The rows of `choices_sql`, each with its table's id. None if the time ran out."""
    query = " UNION ALL ".join(
        f"SELECT *, '{table.id}' FROM ({choices_sql(reader, table, text, _EACH_TABLE + 1, follows_links=False)}) found"
        for table in tables
    )
    started = monotonic()
    try:
        with transaction.atomic():
            return fetch_current(reader.snapshot, query, before=[time_limit_sql(seconds)])
    except DatabaseError as error:
        if sqlstate(error) != CANCELLED:
            raise
        return None
    finally:
        if len(tables) == 1:
            note_read(reader.snapshot, tables[0], helpful_indexes(tables[0]), monotonic() - started)
