"""Files in Django's default storage. Reading a record is what grants its files."""

import mimetypes
from uuid import UUID

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.http import FileResponse
from django.utils.translation import gettext as _

from chatrooms.core.access import RoomAccess
from chatrooms.core.errors.common import INVALID_REQUEST, NOT_FOUND, TOO_LARGE
from chatrooms.tables import rights
from chatrooms.tables.models import Attachment
from chatrooms.tables.shapes import FileOut
from chatrooms.tables.snapshot import room_snapshot
from chatrooms.tables.values import files_in_record

MAX_FILE_MB = 25


def upload_file(access: RoomAccess, file: UploadedFile | None) -> FileOut:
    """Only its uploader can then put it in a record, directly or through a command's input."""
    access.require_writable()
    if file is None or not file.name:
        raise INVALID_REQUEST(_("Send the file as the multipart field `file`."))
    if (file.size or 0) > MAX_FILE_MB * 2**20:
        raise TOO_LARGE(_("A file can have at most {limit} MB.").format(limit=MAX_FILE_MB))
    attachment = Attachment(
        chatroom_id=access.room_id,
        uploader_id=access.user_id,
        name=file.name,
        size=file.size or 0,
        content_type=mimetypes.guess_type(file.name)[0] or "application/octet-stream",
    )
    attachment.path = default_storage.save(f"{access.room_id}/{attachment.id}", file)
    attachment.save(force_insert=True)
    return FileOut.of(attachment)


def download_file(access: RoomAccess, table_id: UUID | str, record_id: int, file_id: UUID) -> FileResponse:
    table = rights.readable_table(access, room_snapshot(access), table_id)
    if str(file_id) not in files_in_record(table, record_id):
        raise NOT_FOUND(_("This record has no such file."))
    attachment = Attachment.objects.get(id=file_id)
    # Never shown in place: an uploaded page or SVG image would run with the reader's session.
    return FileResponse(
        default_storage.open(attachment.path),
        as_attachment=True,
        filename=attachment.name,
        content_type=attachment.content_type,
        headers={"Content-Security-Policy": "sandbox", "Cache-Control": "private"},
    )
