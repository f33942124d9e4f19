from django.http import FileResponse

from chatrooms.core.web.rest import RoomView, operation
from commands.plans.room_files.exporting import export_room
from commands.plans.room_files.importing import import_room
from commands.plans.room_files.schemas import RoomExportQuery, RoomImportOptions, RoomImportReport


class RoomExportView(RoomView):
    scoped_keys = True
    api_keys = False

    @operation(media_type="application/octet-stream")
    def get(self, query: RoomExportQuery) -> FileResponse:
        """Download the room as a file, without its secrets."""
        return export_room(self.access, records=query.records)


class RoomImportView(RoomView):
    scoped_keys = True
    api_keys = False
    writes_room = True

    @operation(RoomImportReport)
    def post(self, form: RoomImportOptions) -> RoomImportReport:
        """Add and update what a room file holds, all or nothing, or preview that."""
        return import_room(self.access, self.request.FILES.get("file"), form)
