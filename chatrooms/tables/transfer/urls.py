from django.urls import path

from chatrooms.core.rest import ROOM
from chatrooms.tables.transfer import views

urlpatterns = [
    path(f"{ROOM}/tables/import", views.ImportNewView.as_view()),
    path(f"{ROOM}/tables/<uuid:table_id>/import", views.ImportIntoView.as_view()),
    path(f"{ROOM}/tables/<uuid:table_id>/export", views.ExportView.as_view()),
]
