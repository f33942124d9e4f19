"""Adding records to several tables as one run. They may link to one another, by the text that a record is known by."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.tables import INVALID_VALUE
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.permissions import require_manage_all
from chatrooms.tables.reads.keys import names_sql
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.ddl import text_array
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import fetch_all
from chatrooms.tables.writes.edits.columns import as_parameter, autonumbers_sql
from chatrooms.tables.writes.edits.deferred_links import links_deferred
from chatrooms.tables.writes.engine.checks import write_checks
from chatrooms.tables.writes.engine.write_path import OpenRun, perform
from chatrooms.tables.writes.requests import WriteRequest
from chatrooms.tables.writes.schemas import RunResult


@dataclass(frozen=True)
class NewRecord:
    table: SnapshotTable
    values: Mapping[str, Any]
    """Checked values, by column id."""
    links: Mapping[str, str | int]
    """Each link's record, as its text or its id."""


def add_records(
    access: RoomAccess, records: Sequence[NewRecord], title: str, on_record: Callable[[NewRecord | None], object]
) -> RunResult:
    """`on_record` is told which record is being written, so that the caller can say which was refused."""
    reader, tables = Reader(access).careful, {record.table.id: record.table for record in records}
    require_manage_all(access, reader.snapshot, tables)

    def write(run: OpenRun) -> None:
        with links_deferred(run, reader.snapshot, tables.values()):
            ids = []
            for number, record in enumerate(records, start=1):
                on_record(record)
                # Until every record is there, a link holds a number that no record has.
                ids.append(_insert(run, record, dict.fromkeys(record.links, -number)))
            found = _linked_ids(reader, records)
            for record, record_id in zip(records, ids, strict=True):
                on_record(record)
                table = record.table
                for column_id, name in record.links.items():
                    target = _only(found[column_id].get(name, ()), reader, table.column(column_id), name)
                    update = f"UPDATE {table.relation} SET {column_id} = %s WHERE id = %s"
                    run.cursor.execute(update, [target, record_id])
            on_record(None)

    request = WriteRequest("import", title, source="plan")
    return perform(access, request, write_checks(reader.snapshot, set(tables)), write)


def _insert(run: OpenRun, record: NewRecord, links: Mapping[str, int]) -> int:
    table = record.table
    values = {each: as_parameter(table.column(each), value) for each, value in {**record.values, **links}.items()}
    numbers = {each: sql.replace("%", "%%") for each, sql in autonumbers_sql(run.cursor, table, 1, "1").items()}
    cells = {**dict.fromkeys(values, "%s"), **numbers, "version": "1"}
    run.cursor.execute(
        f"INSERT INTO {table.relation} ({', '.join(cells)}) VALUES ({', '.join(cells.values())}) RETURNING id",
        list(values.values()),
    )
    return int(run.cursor.fetchone()[0])


def _linked_ids(reader: Reader, records: Sequence[NewRecord]) -> dict[str, dict[str | int, list[int]]]:
    """For each link column, the records that each name could mean: by their label, or else by another text."""
    found: dict[str, dict[str | int, list[int]]] = {}
    for column_id in {column_id for record in records for column_id in record.links}:
        link = reader.snapshot.table(reader.snapshot.columns_by_id[column_id][0].id).column(column_id)
        target, matches = reader.table(link.link_table_id or ""), found.setdefault(column_id, {})
        names = {record.links[column_id] for record in records if column_id in record.links}
        if ids := [str(name) for name in names if isinstance(name, int)]:
            query = f"SELECT t.id FROM {reader.source(target)} t WHERE t.id = ANY({text_array(ids)}::bigint[])"
            matches |= {record_id: [record_id] for (record_id,) in fetch_all(query)}
        texts = (each for each in target.stored_columns if each.kind.is_text or each.kind.numbered or each.unique)
        for key in dict.fromkeys(filter(None, (label_column(target), *texts))):
            if left := [name for name in names - matches.keys() if isinstance(name, str)]:
                named = f"({names_sql(reader, link, key.id)[0]}) named WHERE name = ANY({text_array(left)})"
                matches |= dict(fetch_all(f"SELECT name, array_agg(id) FROM {named} GROUP BY name"))
    return found


def _only(ids: Sequence[int], reader: Reader, link: SnapshotColumn, name: str | int) -> int:
    if len(ids) != 1:
        raise _unmatched(len(ids), reader.snapshot.table(link.link_table_id or ""), link, name)
    return ids[0]


def _unmatched(count: int, target: SnapshotTable, link: SnapshotColumn, name: str | int) -> Refusal:
    message = _("Several records of {table} match '{name}'.") if count else _("No record of {table} matches '{name}'.")
    return INVALID_VALUE(message.format(table=target.name, name=name), path=link.name)
