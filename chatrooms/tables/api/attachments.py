from uuid import UUID

from django.http import FileResponse

from chatrooms.core.web.rest import RoomView, Shape, operation
from chatrooms.tables import attachments
from chatrooms.tables.schemas import FileOut


class UploadForm(Shape):
    """Nothing comes with the file."""


class UploadView(RoomView):
    writing_scopes = ("write",)

    @operation(FileOut, status=201)
    def post(self, form: UploadForm) -> FileOut:
        """Upload a file, whose id can then be written to an attachment column"""
        return attachments.upload_file(self.access, self.request.FILES.get("file"))


class DownloadView(RoomView):
    reading_scopes = ("read",)

    @operation(media_type="*/*")
    def get(self, table_id: UUID, record_id: int, file_id: UUID) -> FileResponse:
        """Download one of a record's files"""
        return attachments.download_file(self.access, table_id, record_id, file_id)
