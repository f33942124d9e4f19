from uuid import UUID

from django.http import FileResponse
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.attachments import file_response
from chatrooms.tables.reads.reader import Reader
from chatrooms.timeline.permissions import find_message


def download_file(access: RoomAccess, message_id: UUID, file_id: UUID) -> FileResponse:
    """Seeing a message is what grants its files."""
    if all(file["id"] != str(file_id) for file in find_message(Reader(access), message_id).files):
        raise NOT_FOUND(_("This message has no such file."))
    return file_response(file_id)
