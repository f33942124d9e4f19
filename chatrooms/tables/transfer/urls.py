from django.urls import path

from chatrooms.core.web.rest import ROOM
from chatrooms.tables.transfer import api

urlpatterns = [
    path(f"{ROOM}/tables/import", api.ImportNewView.as_view()),
    path(f"{ROOM}/tables/import-many", api.ImportManyView.as_view()),
    path(f"{ROOM}/tables/<uuid:table_id>/import", api.ImportIntoView.as_view()),
    path(f"{ROOM}/tables/<uuid:table_id>/export", api.ExportView.as_view()),
    path(f"{ROOM}/query/export", api.QueryExportView.as_view()),
]
