from django.urls import include, path

from chatrooms.core.web.rest import ROOM
from chatrooms.tables.saved_views import api, pages, record_pages
from chatrooms.tables.summarize.pages import summarize

PAGES = "rooms/<uuid:chatroom_id>"
VIEW = f"{PAGES}/views/<uuid:view_id>"

_pages = [
    path(f"{PAGES}/tables/<uuid:table_id>/summarize", summarize, name="summarize"),
    path(f"{PAGES}/tables/<uuid:table_id>/views/new", record_pages.new_view),
    path(f"{PAGES}/views", pages.index, name="index"),
    path(f"{PAGES}/views/new", pages.new_view, name="new"),
    path(VIEW, pages.view_page, name="view"),
    path(f"{VIEW}/edit", pages.edit),
    path(f"{VIEW}/cards", record_pages.cards),
    path(f"{VIEW}/move", record_pages.move),
    path(f"{VIEW}/state", record_pages.save_state),
    path(f"{VIEW}/layout", record_pages.edit_layout),
    path(f"{VIEW}/details", pages.details),
    path(f"{VIEW}/delete", pages.delete),
]

urlpatterns = [
    path(f"{ROOM}/views", api.SavedViewsView.as_view()),
    path(f"{ROOM}/views/<uuid:view_id>", api.SavedViewView.as_view()),
    path("", include((_pages, "views"))),
    path("", include("chatrooms.tables.charts.urls")),
]
