"""Columns that an import adds to its table. They are saved with its rows, or not at all."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.room_lock import lock_room
from chatrooms.tables.changes.columns import add_column
from chatrooms.tables.changes.stand_ins import linked_ids, rehearsing, stand_in
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.loading import load_snapshot, refreshed
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.schemas import ColumnSpec
from chatrooms.tables.transfer.columns import matching
from chatrooms.tables.transfer.columns.study import Study
from chatrooms.tables.writes.edits.bulk import columns_changed


def new_columns(study: Study, positions: Sequence[int]) -> dict[int, ColumnSpec]:
    """Typed as they would be in a new table."""
    specs = {
        at: matching.new_column(study.surveys[at], study.readings[at], study.choices[at], False) for at in positions
    }
    for at, spec in specs.items():
        kind = COLUMN_TYPES[spec.type]
        if not kind.importable:
            message = _("An import cannot add the autonumber {column} to a table that exists.")
            raise INVALID_REQUEST(message.format(column=spec.name))
        if kind.has_scale:
            matching.refuse_lookalikes(study.surveys[at], at)
    if workbook := study.layout.source.workbook:
        workbook.read_as([specs[at].type if at in specs else each.type for at, each in enumerate(study.surveys)])
    return specs


@contextmanager
def columns_added(
    access: RoomAccess, table: SnapshotTable, specs: Mapping[int, ColumnSpec], *, is_preview: bool
) -> Iterator[dict[int, str]]:
    """Yields their ids, in a transaction. A preview adds them to a copy of the table."""
    with rehearsing(access) if is_preview else transaction.atomic() as current:
        lock_room(access.room_id)
        snapshot = load_snapshot(access.room_id)
        # A second sending of the file must not add them again.
        if snapshot.get_table(table.id).value_keys != table.value_keys:
            raise columns_changed()
        if current:
            current.real, current.with_records = snapshot, True
            stand_in([table.id, *linked_ids(access, {spec.table for spec in specs.values()})])
        yield {at: add_column(refreshed(access), table.id, spec).id for at, spec in specs.items()}
