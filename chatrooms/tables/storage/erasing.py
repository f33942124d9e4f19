"""Erasing the records and files of deleted tables. A table's name and rights stay, for the room's history."""

import logging
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from uuid import UUID

from django.db import DatabaseError, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils.translation import gettext_lazy as _

from chatrooms.core import lifetimes
from chatrooms.expressions import WHOLE_DATA
from chatrooms.tables.locks import giving_way_sql
from chatrooms.tables.models import Attachment, Column, Table
from chatrooms.tables.reads.statistics import sizes_on_disk
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.ddl import drop_table
from chatrooms.tables.schema.snapshot import SnapshotTable, table_info
from chatrooms.tables.sql import execute, fetch_column
from chatrooms.tables.writes.models import Run, RunStatus

logger = logging.getLogger(__name__)


def _erase_tables(cutoff: datetime) -> Iterator[None]:
    waiting = Run.objects.filter(room_id=OuterRef("chatroom"), status=RunStatus.PENDING_APPROVAL)
    awaited = Exists(waiting.filter(table_ids__contains=[OuterRef("id")]))
    # Marked first, so that nobody restores one meanwhile. If a later step fails, the next sweep does it again.
    Table.objects.filter(~awaited, deleted_at__lt=cutoff, is_erased=False).update(is_erased=True)
    erased = _stored(Table.objects.filter(is_erased=True))
    for table_id in sizes_on_disk(erased.values()):
        try:
            _erase(erased[table_id])
        except DatabaseError as error:
            logger.warning("The table %s will be erased later: %s", table_id, error)
        yield


def _erase(table: SnapshotTable) -> None:
    room_id = Table.objects.values_list("chatroom", flat=True).get(id=table.id)
    if files := _files_in(Table.objects.filter(id=table.id)):
        # Those that wait come first, since an approval moves a file from there to a cell.
        files -= lifetimes.spared_ids(room_id)
        files -= _files_in(Table.objects.filter(chatroom=room_id, is_erased=False))
    rest = iter(files)
    while some := list(islice(rest, lifetimes.BATCH)):
        # The sweep of unused uploads removes them. Without an uploader, nobody can put one in a record again.
        Attachment.objects.filter(chatroom=room_id, id__in=some).update(is_used=False, uploader=None)
    with transaction.atomic():
        execute("SET LOCAL lock_timeout = '1s'")
        drop_table(table)


@transaction.atomic
def _files_in(tables: QuerySet[Table]) -> set[str]:
    """In their cells, those of deleted columns too, and in the images that an undo could put back."""
    stored = _stored(tables)
    types = [name for name, kind in COLUMN_TYPES.items() if kind.holds_files]
    columns = Column.objects.filter(table__in=list(stored), type__in=types).values_list("table", "id")
    cells = []
    for table_id, column_id in columns:
        cells.append(f"SELECT {column_id} FROM {WHOLE_DATA.source(stored[str(table_id)])}")
        cells.append(f"SELECT before->'{column_id}' FROM writes_change WHERE table_id = '{table_id}'")
    if not cells:
        return set()
    execute(giving_way_sql({str(table_id) for table_id, _column_id in columns}))
    # One statement, so that a file which moves from one table to another is seen in one of them.
    found = "jsonb_path_query(cell, '$[*].id') #>> '{}'"
    return set(fetch_column(f"SELECT DISTINCT {found} FROM ({' UNION ALL '.join(cells)}) cells (cell)"))


def _stored(tables: QuerySet[Table]) -> dict[str, SnapshotTable]:
    """Enough of each table, deleted or not, to find its records."""
    rows = tables.annotate(company_id=F("chatroom__company")).values()
    return {str(row["id"]): table_info(row, str(row["company_id"]), ()) for row in rows}


def _usage(room_id: UUID) -> lifetimes.Usage:
    deleted = _stored(Table.objects.filter(chatroom=room_id, is_erased=False).exclude(deleted_at=None))
    return lifetimes.Usage(len(deleted), sum(sizes_on_disk(deleted.values()).values()))


DELETED_TABLES = lifetimes.Kind(
    name="deleted_tables",
    title=_("Deleted tables"),
    advice=_("Until then they can be restored. Their files go with them, unless something else holds those."),
    suggested_days=90,
    remove=_erase_tables,
    usage=_usage,
    serves_undo=True,
)
