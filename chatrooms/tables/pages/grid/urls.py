from django.urls import path

from chatrooms.tables.pages.grid import ranges

RANGE = "rooms/<uuid:chatroom_id>/tables/<uuid:table_id>/range"

urlpatterns = [
    path(f"{RANGE}/texts", ranges.texts),
    path(f"{RANGE}/write", ranges.write),
    path(f"{RANGE}/delete", ranges.delete),
]
