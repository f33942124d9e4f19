"""Runs' changes, a record at a time, and their images as a person saw them."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.sql import Rows, fetch_batch, fetch_in_time
from chatrooms.tables.writes.feed.past import PastReader
from chatrooms.tables.writes.log.effects import IMAGES_SQL, LEFT_A_MARK, among_tables, from_position
from chatrooms.tables.writes.log.images import inserted_image_sql


class Entry(NamedTuple):
    run_number: int
    position: int
    table_id: str
    record_id: int
    is_in_range: bool


def first_entries(tables: Sequence[SnapshotTable], numbers: Sequence[int], position: int, count: int) -> list[Entry]:
    """The first entries of these runs, in order. Give a `position` only with one run."""
    start = from_position(numbers[0], position) if position else "true"
    logged = fetch_in_time(f"""
        SELECT number, position, table_id::text, record_id, last_id
        FROM unnest('{{{",".join(map(str, numbers))}}}'::bigint[]) WITH ORDINALITY runs (number, turn), LATERAL (
            SELECT position, table_id, record_id, last_id FROM writes_change
            WHERE run_number = number AND {start} AND {among_tables(table.id for table in tables)} AND {LEFT_A_MARK}
            ORDER BY position LIMIT {count:d}) changes
        ORDER BY turn, position LIMIT {count:d}""")

    def spelt_out() -> Iterator[Entry]:
        for number, first, table_id, record_id, last_id in logged:
            for step in range(max(0, position - first), (last_id or record_id) - record_id + 1):
                yield Entry(number, first + step, table_id, record_id + step, last_id is not None)

    return list(islice(spelt_out(), count))


def seen_images(past: PastReader, entries: Sequence[Entry]) -> tuple[Rows, bool]:
    """The images and index of each entry in which the person sees a change, and whether they are only the first."""
    if not entries:
        return [], False
    tables = map(past.snapshot.table, {entry.table_id for entry in entries})
    numbers, _positions, table_ids, ids, in_range = (",".join(map(str, each)) for each in zip(*entries, strict=True))
    return fetch_batch(f"""
        SELECT {IMAGES_SQL} AS item, turn - 1 AS key
        FROM unnest('{{{numbers}}}'::bigint[], '{{{table_ids}}}'::uuid[], '{{{ids}}}'::bigint[],
                    '{{{in_range}}}'::boolean[]) WITH ORDINALITY e (run_number, table_id, record_id, is_in_range, turn),
            LATERAL ({" UNION ALL ".join(_seen_sql(past, table) for table in tables)}) seen
        WHERE before IS DISTINCT FROM after ORDER BY turn""")


def _seen_sql(past: PastReader, table: SnapshotTable) -> str:
    """No row, or the images of the entry `e`."""
    logged = f"""
        SELECT before, after FROM writes_change c
        WHERE NOT e.is_in_range AND c.table_id = '{table.id}' AND c.record_id = e.record_id
            AND c.run_number = e.run_number
        UNION ALL
        SELECT NULL, {inserted_image_sql(table, "e.record_id", "e.run_number")} WHERE e.is_in_range OFFSET 0"""
    before = past.shown_sql(table, "logged.before", "e.run_number - 1")
    after = past.shown_sql(table, "logged.after", "e.run_number")
    return f"""(
        SELECT {before} AS before, {after} AS after FROM ({logged}) logged WHERE e.table_id = '{table.id}' OFFSET 0)"""
