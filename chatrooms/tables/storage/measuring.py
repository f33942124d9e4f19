from django.db.models import Count, Sum

from chatrooms.core import lifetimes
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.models import Attachment
from chatrooms.tables.reads.statistics import sizes_on_disk
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.storage.schemas import ExpiringStorage, FileStorage, StorageOut, TableStorage


def measure_room(access: RoomAccess) -> StorageOut:
    access.require_manager()
    live = room_snapshot(access).tables
    sizes = sizes_on_disk(live)
    tables = [TableStorage(id=table.id, name=table.name, bytes=sizes.get(table.id, 0)) for table in live]
    attachments = Attachment.objects.filter(chatroom=access.room_id)
    files = FileStorage(**attachments.aggregate(count=Count("*"), bytes=Sum("size", default=0)))
    chosen = lifetimes.chosen_days()
    expiring = [
        ExpiringStorage(kind=kind.name, count=usage.items, bytes=usage.bytes, days_kept=kind.days_kept(chosen))
        for kind in lifetimes.KINDS.values()
        for usage in [kind.usage(access.room_id)]
    ]
    return StorageOut(
        bytes=sum(sizes.values()) + files.bytes + sum(each.bytes for each in expiring),
        tables=sorted(tables, key=lambda table: (-table.bytes, table.name)),
        files=files,
        expiring=expiring,
    )
