"""Finding the runs that lie behind many hidden ones, by starting from the records that the reader can see."""

from collections.abc import Sequence

from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.sql import fetch_column
from chatrooms.timeline.cards.sources import Span

LOOKED_AT = 100
"""How many runs are tried at most, of each cohort and of the reader's records, between two messages."""
_RECORDS = 2000
"""The newest that the reader can see, of each table."""

_CROWDED = f"""
    SELECT place - 1 FROM unnest(%s::bigint[], %s::bigint[]) WITH ORDINALITY spans (low, high, place), LATERAL (
        SELECT FROM writes_run WHERE room_id = %s AND number > low AND number < high
        ORDER BY number DESC OFFSET {LOOKED_AT} LIMIT 1
    ) beyond"""
# Records that were inserted together share one entry, which names the range of their ids.
_ON_RECORDS = f"""
    SELECT run_number FROM (SELECT id FROM {{rows}} seen ORDER BY id DESC LIMIT {_RECORDS}) records, LATERAL (
        (SELECT run_number FROM writes_change WHERE table_id = '{{table_id}}' AND record_id = records.id
            AND run_number > {{low:d}} AND run_number < {{high:d}} ORDER BY run_number DESC LIMIT {LOOKED_AT})
        UNION ALL
        SELECT run_number FROM (
            SELECT run_number, record_id FROM writes_change WHERE table_id = '{{table_id}}' AND last_id >= records.id
            ORDER BY last_id LIMIT 1
        ) inserted WHERE record_id <= records.id
    ) changes"""
_NEWEST_IN_SPANS = f"""
    WITH found AS MATERIALIZED ({{found}})
    SELECT run_number FROM (VALUES {{spans}}) spans (low, high), LATERAL (
        SELECT DISTINCT run_number FROM found WHERE run_number > low AND run_number < high
        ORDER BY run_number DESC LIMIT {LOOKED_AT}
    ) newest"""


def buried_numbers(reader: Reader, tables: Sequence[SnapshotTable], spans: Sequence[Span]) -> list[int]:
    """In the spans that are too long to try whole, the runs that wrote to a record that the reader sees now."""
    ruled = [table for table in tables if reader.hides_rows(table)]
    if not (ruled and spans):
        return []
    lows, highs = map(list, zip(*spans, strict=True))
    crowded = [spans[place] for place in fetch_column(_CROWDED, [lows, highs, reader.access.room_id])]
    if not crowded:
        return []
    bounds = {"low": min(span.low for span in crowded), "high": max(span.high for span in crowded)}
    found = " UNION ALL ".join(_ON_RECORDS.format(rows=reader.rows(each), table_id=each.id, **bounds) for each in ruled)
    listed = ", ".join(f"({span.low:d}, {span.high:d})" for span in crowded)
    return fetch_column(_NEWEST_IN_SPANS.format(found=found, spans=listed))
