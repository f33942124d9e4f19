"""The room as a person saw it just after a run. A rule that reads other records reads them as they were then."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from chatrooms.expressions import WHOLE_DATA, Scope, Sight, Table
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.rule_conditions import Conditions
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.sql import fetch_column
from chatrooms.tables.writes.feed.places import Place
from chatrooms.tables.writes.log.images import live_image_sql, row_from_image

_NUMBER = "w_moment.number"


def moment_sql(number_sql: str) -> str:
    """The FROM item that a `PastReader`'s SQL needs: it reads the records as this run left them."""
    return f"(SELECT {number_sql} AS number) w_moment"


class PastReader(Reader):
    """For moments between two places. No table is read as earlier than the first, or as later than the second."""

    def __init__(self, reader: Reader, first: Place, last: Place) -> None:
        super().__init__(reader.access, reader.snapshot, is_careful=True)
        self.data = _PastData(reader.snapshot, first, last)
        self.conditions = _PastConditions(self)
        self.conditions.truths = reader.conditions.truths

    def source_for(self, table: Table, id_sql: str) -> str:
        return self._shown_among(table, self.data.source_for(table, id_sql))

    def shown_sql(self, table: SnapshotTable, image_sql: str, number_sql: str) -> str:
        """An image as it was seen after that run: without its version, with hidden cells empty, or null if hidden."""
        visible = self.visible(table).stored_columns
        unseen = ["version", *{column.id for column in table.stored_columns}.difference(each.id for each in visible)]
        shown = f"({image_sql} - '{{{','.join(unseen)}}}'::text[])"
        if not self.hides_any(table):
            return shown
        for column in filter(self.may_hide, visible):
            cell = f"CASE WHEN {self.stored_cell(column, 'w_row')} IS NOT NULL THEN {image_sql} -> '{column.id}' END"
            shown += f" || jsonb_build_object('{column.id}', {cell})"
        return (
            f"(SELECT {shown} FROM {moment_sql(number_sql)}, {row_from_image(table, image_sql)} w_row"
            f" WHERE {image_sql} IS NOT NULL AND {self.row_shown_if(table, 'w_row')})"
        )


class _PastData(Sight):
    def __init__(self, snapshot: Snapshot, first: Place, last: Place) -> None:
        self._snapshot, self._first, self._last = snapshot, first, last

    def source(self, table: Table) -> str:
        """The records that no later run changed, and the others as the first such run found them."""
        later = self._later_sql(table)
        # The id is the log's own, so that a search by id can use the log's index.
        names = self._physical_columns(table)
        cells = ", ".join("w_first.record_id" if name == "id" else f"w_was.{name}" for name in names)
        first = f"SELECT DISTINCT ON (record_id) record_id, before FROM {later} ORDER BY record_id, run_number"
        return f"""(
            SELECT w_live.* FROM {WHOLE_DATA.source(table)} w_live
            WHERE NOT EXISTS (SELECT FROM {later} AND record_id = w_live.id) AND {_in_no_range(later, "w_live.id")}
            UNION ALL
            SELECT {cells} FROM ({first}) w_first, {row_from_image(table, "w_first.before")} w_was
            WHERE w_first.before IS NOT NULL AND {_in_no_range(later, "w_first.record_id")})"""

    def source_for(self, table: Table, id_sql: str) -> str:
        """It reads one entry of the log, however often the record has changed since."""
        later = self._later_sql(table)
        first = f"SELECT coalesce(before, '{{}}') FROM {later} AND record_id = w_key.id ORDER BY run_number LIMIT 1"
        image = f"coalesce(({first}), {live_image_sql(table, 'w_key.id')})"
        return f"""(
            SELECT w_was.* FROM (SELECT {id_sql} AS id OFFSET 0) w_key, {row_from_image(table, image)} w_was
            WHERE {_in_no_range(later, "w_key.id")})"""

    def _later_sql(self, table: Table) -> str:
        """The table's entries in the log after the moment."""
        first, last = (place.numbers[table.id] for place in (self._first, self._last))
        moment = f"least({_NUMBER}, {last:d})"
        return f"writes_change WHERE table_id = '{table.id}' AND run_number > {first:d} AND run_number > {moment}"

    def _physical_columns(self, table: Table) -> list[str]:
        """Includes deleted columns, which the table's row type still has."""
        key, memo = ("physical columns", table.id), self._snapshot.memo
        if key not in memo:
            memo[key] = fetch_column(
                "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped"
                " ORDER BY attnum",
                [WHOLE_DATA.source(table)],
            )
        names: list[str] = memo[key]
        return names


def _in_no_range(entries_sql: str, id_sql: str) -> str:
    return f"NOT EXISTS (SELECT FROM {entries_sql} AND {id_sql} BETWEEN record_id AND last_id)"


class _PastConditions(Conditions):
    def __init__(self, reader: PastReader) -> None:
        super().__init__(reader.access, reader.snapshot, reader.ruled_ids, is_careful=True)
        self._data = reader.data

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """Its SQL holds for two places only, so it is not shared."""
        return {}

    def _scope(self, table: Table, row_sql: str) -> Scope:
        return replace(super()._scope(table, row_sql), sight=self._data)

    def _guarded(self, query: str, image_sql: str) -> str:
        """The query runs apart from its statement, so the moment goes to it in the image."""
        moment = moment_sql("($1 ->> 'moment')::bigint")
        return super()._guarded(f"{query}, {moment}", f"{image_sql} || jsonb_build_object('moment', {_NUMBER})")
