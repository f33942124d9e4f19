from django.urls import path

from chatrooms.core.web.rest import ROOM
from chatrooms.tables.storage import api, pages

urlpatterns = [
    path(f"{ROOM}/storage", api.StorageView.as_view()),
    path("rooms/<uuid:chatroom_id>/storage", pages.storage, name="storage"),
]
