"""Starting, finding and stopping a person's own transfers."""

import io
from collections.abc import Sequence
from datetime import timedelta
from typing import IO, Any
from uuid import UUID

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND, TOO_MANY_AT_ONCE
from chatrooms.core.permissions import RoomAccess
from chatrooms.jobs import leases
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.results.listing import count_records
from chatrooms.tables.schemas import MAX_NAME
from chatrooms.tables.transfer import limits
from chatrooms.tables.transfer.background import working
from chatrooms.tables.transfer.exports.exporting import Export
from chatrooms.tables.transfer.importing import import_from_page
from chatrooms.tables.transfer.models import Transfer, TransferStatus
from chatrooms.tables.transfer.new_tables.parts import Part, file_name
from chatrooms.tables.transfer.schemas import ExportQuery


def start_import(access: RoomAccess, table_id: UUID | None, parts: Sequence[Part]) -> Transfer:
    """A short one is done at once, so that its refusal comes back to the form."""
    access.require_writable()
    files = list({id(part.file): part.file for part in parts}.values())
    names = list(map(file_name, files))
    title = ", ".join(names)
    transfer = _new(access, table_id, title if len(title) <= MAX_NAME else f"{title[: MAX_NAME - 1]}…")
    if sum(file.seek(0, io.SEEK_END) for file in files) <= limits.SHORT_IMPORT_BYTES:
        with transaction.atomic():
            working.note_reports(transfer, import_from_page(access, table_id, parts))
            transfer.save(force_insert=True)
        return transfer
    described = [(files.index(part.file), part.options.model_dump(exclude_defaults=True), part.place) for part in parts]
    transfer.request, transfer.file_count = {"files": names, "parts": described}, len(files)
    return _hand_over(transfer, files)


def records_if_long(access: RoomAccess, table_id: UUID, query: ExportQuery) -> int | None:
    """How many records an export would have, if it is one for a worker."""
    count = count_records(access, table_id, query)
    return count if count * len(Reader(access).table(table_id).columns) > limits.SHORT_EXPORT_CELLS else None


def start_export(access: RoomAccess, table_id: UUID, query: ExportQuery) -> Transfer:
    access.require_writable()
    transfer = _new(access, table_id, f"{Reader(access).table(table_id).name}.{query.format}")
    transfer.is_export, transfer.request, transfer.file_count = True, query.model_dump(), 1
    return _hand_over(transfer, [])


def own_transfers(access: RoomAccess) -> QuerySet[Transfer]:
    return Transfer.objects.filter(chatroom=access.room_id, user=access.user_id).order_by("-created_at")


def find(access: RoomAccess, transfer_id: UUID, **conditions: Any) -> Transfer:
    transfer = own_transfers(access).filter(id=transfer_id, **conditions).first()
    if transfer is None:
        message = _("There is no such import or export of yours. Each is listed for {hours} hours.")
        raise NOT_FOUND(message.format(hours=limits.TRANSFER_HOURS))
    return transfer


def stop(access: RoomAccess, transfer_id: UUID) -> Transfer:
    """A transfer that finishes before it is stopped stays finished."""
    access.require_writable()
    transfer = find(access, transfer_id)
    with transaction.atomic():
        leases.cancel(f"{working.LEASE_PREFIX}{transfer.id}")
        is_stopped = _unfinished().filter(id=transfer.id).update(status=TransferStatus.STOPPED)
    if is_stopped:
        working.discard_files(transfer)
    return transfer


def download(access: RoomAccess, transfer_id: UUID) -> FileResponse:
    transfer = find(access, transfer_id, is_export=True, status=TransferStatus.DONE)
    table = Reader(access).table(str(transfer.table_id))
    return Export(default_storage.open(transfer.paths[0]), table.name, transfer.request["format"]).response()


def forget_old() -> None:
    _forget(Transfer.objects.filter(created_at__lt=timezone.now() - timedelta(hours=limits.TRANSFER_HOURS)))


def _new(access: RoomAccess, table_id: UUID | None, title: str) -> Transfer:
    return Transfer(
        chatroom_id=access.room_id, user_id=access.user_id, table_id=table_id, title=title, language=get_language()
    )


def _unfinished() -> QuerySet[Transfer]:
    return Transfer.objects.filter(status=TransferStatus.UNFINISHED)


def _hand_over(transfer: Transfer, files: Sequence[IO[bytes]]) -> Transfer:
    if _unfinished().filter(user=transfer.user_id).count() >= limits.UNFINISHED_TRANSFERS:
        message = _("You have {count} imports and exports under way. Wait for one to end, or stop it.")
        raise TOO_MANY_AT_ONCE(message.format(count=limits.UNFINISHED_TRANSFERS))
    exports = Transfer.objects.filter(user=transfer.user_id, is_export=True).order_by("-created_at")
    _forget(exports[limits.KEPT_EXPORTS - transfer.is_export :])
    try:
        for path, file in zip(transfer.paths, files, strict=False):
            file.seek(0)
            default_storage.save(path, File(file))
        with transaction.atomic():
            transfer.save(force_insert=True)
            working.queue(transfer)
    except Exception:
        # Without their row, nothing would ever remove the files.
        working.discard_files(transfer)
        raise
    return transfer


def _forget(transfers: QuerySet[Transfer]) -> None:
    for transfer in transfers:
        with transaction.atomic():
            leases.cancel(f"{working.LEASE_PREFIX}{transfer.id}")
            working.discard_files(transfer)
            transfer.delete()
