from django.urls import path

from chatrooms.core.web.rest import ROOM
from commands.plans.room_files import api, pages

PAGE = "rooms/<uuid:chatroom_id>/file"

app_name = "room_files"
urlpatterns = [
    path(f"{ROOM}/export", api.RoomExportView.as_view()),
    path(f"{ROOM}/import", api.RoomImportView.as_view()),
    path(PAGE, pages.room_file, name="page"),
    path(f"{PAGE}/download", pages.download, name="download"),
    path(f"{PAGE}/preview", pages.preview, name="preview"),
]
