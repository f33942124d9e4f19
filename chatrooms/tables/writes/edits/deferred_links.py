"""Writing records that link to one another, in any order."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.writes.engine.write_path import OpenRun


@contextmanager
def links_deferred(run: OpenRun, snapshot: Snapshot, tables: Collection[SnapshotTable]) -> Iterator[None]:
    """The links from and to these tables are checked when the block ends."""
    table_ids = {table.id for table in tables}
    names = ", ".join(
        f"{table.physical_schema}.{column.id}_link"
        for table in snapshot.tables
        for column in table.columns
        if column.link_table_id and table_ids & {table.id, column.link_table_id}
    )
    if names:
        run.cursor.execute(f"SET CONSTRAINTS {names} DEFERRED")
    yield
    if names:
        run.cursor.execute(f"SET CONSTRAINTS {names} IMMEDIATE")
