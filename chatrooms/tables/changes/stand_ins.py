"""Rehearses changes and writes on temporary copies of tables, so that the real ones are only ever read.

In a rehearsal SQL names a table without its schema. PostgreSQL looks among the temporary tables first, so a copy
stands in for its table from the moment that it is made. Everything is rolled back at the end.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.locks import giving_way_sql
from chatrooms.tables.models import Column, Counter, DataVersion
from chatrooms.tables.reads.indexes import ensure_index, existing_indexes
from chatrooms.tables.rehearsal import Rehearsal, rehearsal
from chatrooms.tables.restarts import StartAgain
from chatrooms.tables.schema.constraints import table_constraints
from chatrooms.tables.schema.loading import load_snapshot, room_snapshot
from chatrooms.tables.schema.log_trigger import install_log
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable, physical_name, physical_schema
from chatrooms.tables.sql import execute, fetch_column


@contextmanager
def rehearsing(access: RoomAccess, *, is_blind: bool = False) -> Iterator[Rehearsal]:
    """Set `real` once the room is locked, and `with_records` before the first copy is made."""
    current = Rehearsal(access.room_id, physical_schema(access.company_id), is_blind)
    token = rehearsal.set(current)
    try:
        with transaction.atomic():
            path = f"pg_temp, {current.schema}, "
            execute("SELECT set_config('search_path', %s || current_setting('search_path'), true)", [path])
            yield current
            transaction.set_rollback(True)
    finally:
        rehearsal.reset(token)


@contextmanager
def on_stand_ins(access: RoomAccess, table_id: str) -> Iterator[None]:
    """Rehearses writes to one table without locking the room. A change to what it has copied cancels it."""
    snapshot = room_snapshot(access)
    with transaction.atomic():
        execute(giving_way_sql(_with_targets(snapshot, {table_id})))
        with rehearsing(access) as current:
            current.real, current.with_records = load_snapshot(access.room_id), True
            if current.real.version != snapshot.version:
                raise StartAgain
            stand_in([table_id])
            yield


def linked_ids(access: RoomAccess, names: Collection[str | None]) -> list[str]:
    return [table.id for table in room_snapshot(access).tables if table.name in names or table.id in names]


def stand_in(table_ids: Iterable[str], *, with_referrers: bool = False) -> None:
    """Call it before these tables are altered, written or linked to. Outside a rehearsal it does nothing.

    To delete records takes `with_referrers`, since the tables that link to them have a say.
    """
    if not (current := rehearsal.get()) or not (ids := set(table_ids)):
        return
    if with_referrers:
        ids |= {table.id for table in load_snapshot(current.room_id).tables if table.linked_table_ids & ids}
    wanted = {physical_name(table_id): table_id for table_id in _with_targets(current.real, ids)}
    shared = [model._meta.db_table for model in (Counter, DataVersion)]
    absent = "SELECT name FROM unnest(%s::text[]) name WHERE to_regclass('pg_temp.' || name) IS NULL"
    if not (names := fetch_column(absent, [[*shared, *wanted]])):
        return
    if shared[0] in names:
        _copy_shared_rows(current.room_id)
    copied = [wanted[name] for name in names if name in wanted]
    live = [current.real.table(table_id) for table_id in copied if table_id in current.real.table_ids]
    indexes = {table.id: existing_indexes(table) if current.with_records else {} for table in live}
    for table_id in copied:
        _copy(current, table_id)
    # A plan that the session keeps would go on using the real table.
    execute("DISCARD PLANS")
    for table in live:
        _constrain(current.real, table, indexes[table.id])


def _with_targets(real: Snapshot, ids: set[str]) -> set[str]:
    """A temporary table can link only to another. Deleted tables and columns count, as they may be restored."""
    links = Column.objects.filter(table__chatroom=real.room_id, link_table__isnull=False)
    found, fresh = set(ids), ids
    while fresh:
        targets = {each for table_id in fresh & real.table_ids for each in real.table(table_id).linked_table_ids}
        if deleted := fresh - real.table_ids:
            targets |= set(map(str, links.filter(table__in=deleted).values_list("link_table", flat=True)))
        fresh = targets - found
        found |= fresh
    return found


def _copy_shared_rows(room_id: UUID) -> None:
    """Every writer of a table updates its counters and its version, and would wait for these rows."""
    counters, versions = Counter._meta.db_table, DataVersion._meta.db_table
    execute(
        f"CREATE TEMP TABLE rehearsed_counters AS SELECT counter.* FROM {counters} counter"
        " JOIN tables_column c ON c.id = counter.column_id JOIN tables_table t ON t.id = c.table_id"
        f" WHERE t.chatroom_id = '{room_id}'; ALTER TABLE pg_temp.rehearsed_counters RENAME TO {counters};"
        f" CREATE TEMP TABLE {versions} (LIKE {versions} INCLUDING ALL)"
    )


def _copy(current: Rehearsal, table_id: str) -> None:
    name = physical_name(table_id)
    real = f"{current.schema}.{name}"
    statements = [f"CREATE TEMP TABLE {name} (LIKE {real} INCLUDING DEFAULTS INCLUDING IDENTITY)"]
    if current.with_records:
        statements += [
            f"INSERT INTO pg_temp.{name} SELECT * FROM {real}",
            f"SELECT setval(pg_get_serial_sequence('pg_temp.{name}', 'id'),"
            f" pg_sequence_last_value(pg_get_serial_sequence('{real}', 'id')::regclass))",
            f"ANALYZE pg_temp.{name}",
        ]
    execute("; ".join([*statements, f"ALTER TABLE pg_temp.{name} ADD PRIMARY KEY (id)"]))
    install_log(SnapshotTable(table_id, name, name, ()))


def _constrain(real: Snapshot, table: SnapshotTable, index_names: Iterable[str]) -> None:
    for constraint in table_constraints(real, table):
        # Writers go on between one copy and the next, so a link may be newer than the copy of its target.
        execute(constraint.add + (" NOT VALID" if constraint.name.endswith("_link") else ""))
    for column in table.stored_columns:
        if {f"{column.id}_lookup", f"{column.id}_asc"} & set(index_names):
            ensure_index(real, table.id, column.id)
