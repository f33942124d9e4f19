"""Finding a run that changed a person's sight of records that it did not write. No item can tell of that."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import OperationalError, transaction

from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.sql import CANCELLED, fetch_each, fetch_in_time, sqlstate, time_limit_sql
from chatrooms.tables.writes.feed.outlook import Grounds, Outlook
from chatrooms.tables.writes.feed.past import PastReader, moment_sql

COMPARING_SECONDS = 5
"""A comparison that takes longer counts as a change: reading the tables again is always safe."""


def suspects(outlook: Outlook, numbers: Sequence[int]) -> dict[int, list[str]]:
    """The runs that changed something which the rules read in other records, with the tables whose rules read it."""
    tests = [
        f"('{table_id}', {' OR '.join(_bears_on(grounds, each) for each in sorted(grounds.reached_ids))})"
        for table_id, grounds in outlook.grounds.items()
        if grounds.reached_ids
    ]
    if not tests:
        return {}
    query = f"""
        SELECT number, array_agg(ruled_id) FROM unnest('{{{",".join(map(str, numbers))}}}'::bigint[]) number, LATERAL (
            SELECT DISTINCT ruled_id FROM writes_change c, LATERAL (VALUES {", ".join(tests)}) t (ruled_id, bears)
            WHERE c.run_number = number AND bears) ruled
        GROUP BY number"""
    return dict(fetch_in_time(query))


def changes_sight(outlook: Outlook, past: PastReader, number: int, table_id: str) -> bool:
    """Whether any record of the table that this run left alone looks different after it."""
    table, reach = past.snapshot.table(table_id), _Reach(past, outlook.grounds[table_id], number)
    before, after = (past.shown_sql(table, "untouched.image", f"{each:d}") for each in (number - 1, number))
    written = f"writes_change WHERE table_id = '{table.id}' AND record_id = w_own.id AND run_number = {number:d}"
    candidates = f"""
        SELECT to_jsonb(w_own) AS image FROM {past.data.source(table)} w_own
        WHERE NOT EXISTS (SELECT FROM {written}) AND ({reach.sql(table, "w_own") or "true"}) OFFSET 0"""
    query = f"""
        SELECT 1 FROM (SELECT image FROM {moment_sql(f"{number - 1:d}")}, LATERAL ({candidates}) found) untouched
        WHERE {before} IS DISTINCT FROM {after} LIMIT 1"""
    try:
        with transaction.atomic():
            return bool(fetch_each(time_limit_sql(COMPARING_SECONDS), query)[0])
    except OperationalError as error:
        if sqlstate(error) != CANCELLED:
            raise
        return True


@dataclass(frozen=True)
class _Reach:
    """Narrows the comparison to the records whose links lead to one that the run changed."""

    past: PastReader
    grounds: Grounds
    number: int

    def sql(self, table: SnapshotTable, row: str, passed: tuple[str, ...] = ()) -> str:
        """Blank if no link is followed from here. With a search, or a circle of links, any record may be affected."""
        if self.grounds.searched_ids or table.id in passed:
            return "true"
        tests = []
        for column in map(table.column, self.grounds.column_ids(table.id)):
            if column.link_table_id in self.grounds.reached_ids:
                target, alias = self.past.snapshot.table(column.link_table_id or ""), f"w_hop{len(passed)}"
                bears = _bears_on(self.grounds, target.id)
                ids = f"SELECT record_id FROM writes_change c WHERE run_number = {self.number:d} AND {bears}"
                if further := self.sql(target, alias, (*passed, table.id)):
                    ids += f" UNION ALL SELECT id FROM {self.past.data.source(target)} {alias} WHERE {further}"
                tests.append(f"{row}.{column.id} IN ({ids})")
        return " OR ".join(tests)


def _bears_on(grounds: Grounds, table_id: str) -> str:
    """A test of the change `c`. No record that a run left alone can link to one that it inserted or deleted."""
    differs = [f"c.before -> '{each}' <> c.after -> '{each}'" for each in grounds.column_ids(table_id)]
    comes_or_goes = "c.before IS NULL OR c.after IS NULL" if table_id in grounds.searched_ids else "false"
    return f"(c.table_id::text = '{table_id}' AND ({' OR '.join([comes_or_goes, *differs])}))"
