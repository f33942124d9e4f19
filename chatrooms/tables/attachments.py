"""Files in Django's default storage. Reading a record is what grants its files."""

import mimetypes
from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import DatabaseError, transaction
from django.db.models import Count, F, QuerySet, Sum
from django.http import FileResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST, NOT_FOUND, TOO_LARGE, TOO_MANY_AT_ONCE
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.models import UNUSED_FILE, Attachment
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import files_in_record
from chatrooms.tables.schemas import FileOut
from chatrooms.tables.sql import fetch_row

MAX_FILE_MB = 25
MAX_UNUSED_FILES = 10_000
MAX_UNUSED_MB = 2_000
UNUSED_DAYS = 7
SWEEP_SECONDS = 3600
_DELETE_UNUSED = "DELETE FROM tables_attachment WHERE id = %s AND NOT is_used AND message_count = 0 RETURNING id"


def upload_file(access: RoomAccess, file: UploadedFile | None, *, is_used: bool = False) -> FileOut:
    """Only its uploader can then put it in a record, directly or through a command's input."""
    access.require_writable()
    if file is None or not file.name:
        raise INVALID_REQUEST(_("Send the file as the multipart field `file`."))
    if (file.size or 0) > MAX_FILE_MB * 2**20:
        raise TOO_LARGE(_("A file can have at most {limit} MB.").format(limit=MAX_FILE_MB))
    if not is_used:
        _require_room_for(access.user_id, file.size or 0)
    attachment = Attachment(
        chatroom_id=access.room_id,
        uploader_id=access.user_id,
        is_used=is_used,
        name=file.name,
        size=file.size or 0,
        content_type=mimetypes.guess_type(file.name)[0] or "application/octet-stream",
    )
    attachment.path = default_storage.save(f"{access.room_id}/{attachment.id}", file)
    try:
        attachment.save(force_insert=True)
    except DatabaseError:
        # Without its row, nothing would ever remove the file.
        default_storage.delete(attachment.path)
        raise
    return FileOut.of(attachment)


def _require_room_for(user_id: UUID, size: int) -> None:
    unused = Attachment.objects.filter(UNUSED_FILE, uploader=user_id)
    held = unused.aggregate(files=Count("*"), bytes=Sum("size", default=0))
    if held["files"] >= MAX_UNUSED_FILES or held["bytes"] + size > MAX_UNUSED_MB * 2**20:
        message = _(
            "You can have {files} uploads, or {size} MB, that are in no record yet. Put those in records first."
        )
        raise TOO_MANY_AT_ONCE(message.format(files=f"{MAX_UNUSED_FILES:,}", size=f"{MAX_UNUSED_MB:,}"))


def purge_unused() -> None:
    cutoff = timezone.now() - timedelta(days=UNUSED_DAYS)
    _discard(Attachment.objects.filter(created_at__lt=cutoff))


def discard_files(file_ids: Collection[str]) -> None:
    """For uploads that the caller knows to be in no record, such as those of a run that failed."""
    files = Attachment.objects.filter(id__in=file_ids)
    files.update(is_used=False)
    _discard(files)


def hold_for_message(access: RoomAccess, file_ids: Collection[UUID]) -> dict[UUID, FileOut]:
    """Those that the person uploaded to this room. They are kept until they are released."""
    files = Attachment.objects.filter(chatroom_id=access.room_id, uploader_id=access.user_id, id__in=file_ids)
    files.update(message_count=F("message_count") + 1)
    return {file.id: FileOut.of(file) for file in files}


def release_from_message(file_ids: Collection[str]) -> None:
    """Deletes the files that no record or other message refers to."""
    files = Attachment.objects.filter(id__in=file_ids)
    files.filter(message_count__gt=0).update(message_count=F("message_count") - 1)
    transaction.on_commit(lambda: _discard(files), robust=True)


def _discard(files: QuerySet[Attachment]) -> None:
    for file_id, path in files.filter(UNUSED_FILE).values_list("id", "path"):
        # Check again and delete the row in one statement, before deleting the file: a write may be using it just now.
        if fetch_row(_DELETE_UNUSED, [file_id]):
            default_storage.delete(path)


def download_file(access: RoomAccess, table_id: UUID | str, record_id: int, file_id: UUID) -> FileResponse:
    reader = Reader(access)
    if str(file_id) not in files_in_record(reader, reader.table(table_id), record_id):
        raise NOT_FOUND(_("This record has no such file."))
    return file_response(file_id)


def file_response(file_id: UUID) -> FileResponse:
    """The caller has checked that the person may have it."""
    attachment = Attachment.objects.get(id=file_id)
    # Never shown in place: an uploaded page or SVG image would run with the reader's session.
    return FileResponse(
        default_storage.open(attachment.path),
        as_attachment=True,
        filename=attachment.name,
        content_type=attachment.content_type,
        headers={"Content-Security-Policy": "sandbox", "Cache-Control": "private"},
    )
