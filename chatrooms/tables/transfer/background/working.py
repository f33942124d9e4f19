"""Doing a transfer on a worker. An import commits together with the note that it is done, so it never runs twice."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import ExitStack
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, cast

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F
from django.utils import translation
from django.utils.translation import gettext_noop

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.errors.exceptions import OUTAGES, as_refusal
from chatrooms.core.fairness import transfer_place
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.storage.database import in_database
from chatrooms.core.storage.disk import is_disk_full
from chatrooms.core.wording import Wording
from chatrooms.jobs import leases
from chatrooms.jobs.leases import Lease, LeaseLost
from chatrooms.jobs.queue import enqueue_on_commit
from chatrooms.tables.results.listing import count_records
from chatrooms.tables.transfer import limits, progress
from chatrooms.tables.transfer.background.meter import Meter
from chatrooms.tables.transfer.exports.exporting import export_file
from chatrooms.tables.transfer.importing import import_from_page
from chatrooms.tables.transfer.models import Transfer, TransferStatus
from chatrooms.tables.transfer.new_tables.parts import Part
from chatrooms.tables.transfer.schemas import ExportQuery, ImportOptions, ImportReport

logger = logging.getLogger(__name__)

LEASE_PREFIX = "transfer:"

_IMPORTED = Wording(gettext_noop("The import of {name} has finished."))
_EXPORTED = Wording(gettext_noop("{name} is ready to download."))
_NOT_IMPORTED = Wording(gettext_noop("{name} could not be imported."))
_NOT_EXPORTED = Wording(gettext_noop("{name} could not be exported."))
_CUT_SHORT = Wording(gettext_noop("The server was interrupted each time that it tried. Try again later."))
_FAULT = Wording(gettext_noop("The problem has been logged. Try again in a moment."))
_NEW_QUESTION = Wording(gettext_noop("There is a question about this file. Choose it again to answer it."))


def queue(transfer: Transfer) -> None:
    """Call it in a transaction. If the job is lost, the lease expires and `take_over` queues another."""
    if lease := leases.acquire(f"{LEASE_PREFIX}{transfer.id}"):
        enqueue_on_commit(carry_out, str(transfer.id), str(transfer.user_id), lease.fence)


def take_over(lost: Lease) -> None:
    for transfer in Transfer.objects.filter(id=lost.key.removeprefix(LEASE_PREFIX), status=TransferStatus.UNFINISHED):
        if transfer.attempts < limits.TRANSFER_ATTEMPTS:
            queue(transfer)
        else:
            _end(transfer, _CUT_SHORT())


async def carry_out(transfer_id: str, user_id: str, fence: int) -> None:
    meter = Meter(transfer_id)
    async with leases.hold(Lease(f"{LEASE_PREFIX}{transfer_id}", fence)) as lease:
        try:
            # The thread may outlast the lease, and it keeps its place until it ends.
            await asyncio.shield(_in_turn(transfer_id, user_id, lease, meter))
        finally:
            meter.interrupted.set()


async def _in_turn(transfer_id: str, user_id: str, lease: Lease, meter: Meter) -> None:
    async with transfer_place(user_id):
        if not meter.interrupted.is_set():
            await in_database(_attempt, transfer_id, lease, meter)


def note_reports(transfer: Transfer, reports: Sequence[ImportReport]) -> None:
    transfer.status, transfer.run_id = TransferStatus.DONE, reports[0].run_id
    transfer.results = [each.model_dump(include={"table_id", "inserted", "updated", "unmatched"}) for each in reports]


def discard_files(transfer: Transfer) -> None:
    for path in transfer.paths:
        default_storage.delete(path)


def _attempt(transfer_id: str, lease: Lease, meter: Meter) -> None:
    unfinished = Transfer.objects.filter(id=transfer_id, status=TransferStatus.UNFINISHED)
    unfinished.update(attempts=F("attempts") + 1)
    transfer = unfinished.first()
    if not (transfer and transfer.user_id and transfer.chatroom_id):
        return
    progress.listener.set(meter)
    with translation.override(transfer.language):
        try:
            access = room_access(transfer.user_id, transfer.chatroom_id)
            if transfer.is_export:
                _export(access, transfer, lease, meter)
            else:
                _import(access, transfer, lease)
        except Exception as error:
            if isinstance(error, (LeaseLost, *OUTAGES)) and not is_disk_full(error):
                raise
            with transaction.atomic():
                lease.check()
                # What failed may have come after the commit.
                for failed in unfinished.all():
                    _end(failed, _cause(error))


def _import(access: RoomAccess, transfer: Transfer, lease: Lease) -> None:
    with ExitStack() as stack:
        files = []
        # A file is read several times, which a bucket would make slow.
        for path, name in zip(transfer.paths, transfer.request["files"], strict=True):
            copy = stack.enter_context(TemporaryFile())
            with default_storage.open(path) as stored:
                copyfileobj(stored, copy)
            files.append(cast(IO[bytes], File(copy, name)))
        parts = [Part(files[at], ImportOptions(**options), place) for at, options, place in transfer.request["parts"]]
        with transaction.atomic():
            note_reports(transfer, import_from_page(access, transfer.table_id, parts))
            lease.check()
            _end(transfer)


def _export(access: RoomAccess, transfer: Transfer, lease: Lease, meter: Meter) -> None:
    assert transfer.table_id
    query, (path,) = ExportQuery(**transfer.request), transfer.paths
    meter.total = count_records(access, transfer.table_id, query)
    with export_file(access, transfer.table_id, query).file as file, transaction.atomic():
        lease.check()
        default_storage.delete(path)
        default_storage.save(path, File(file))
        _end(transfer)


def _end(transfer: Transfer, error: str = "") -> None:
    transfer.status, transfer.error = TransferStatus.FAILED if error else TransferStatus.DONE, error
    transfer.save()
    done, failed = (_EXPORTED, _NOT_EXPORTED) if transfer.is_export else (_IMPORTED, _NOT_IMPORTED)
    message = (failed if error else done)(name=transfer.title)
    if transfer.user_id and transfer.chatroom_id:
        notify([transfer.user_id], transfer.chatroom_id, f"transfer_{transfer.status}", message, {"url": transfer.url})
    if error or not transfer.is_export:
        transaction.on_commit(lambda: discard_files(transfer), robust=True)


def _cause(error: Exception) -> str:
    if refusal := as_refusal(error):
        # Such a message names the API's fields, and the preview asks the same in plain words.
        return _NEW_QUESTION() if "choices" in refusal.extra else refusal.message
    logger.error("A transfer failed", exc_info=error)
    return _FAULT()
