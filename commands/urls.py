from django.urls import include, path

from chatrooms.core.rest import ROOM
from commands import views

COMMANDS = f"{ROOM}/commands"
COMMAND = f"{COMMANDS}/<uuid:command_id>"

urlpatterns = [
    path("", include("commands.pages.urls")),
    path(f"{COMMAND}/execute", views.ExecuteView.as_view()),
    path(COMMANDS, views.CommandsView.as_view()),
    path(f"{COMMANDS}/validate", views.ValidateView.as_view()),
    path(f"{COMMANDS}/dry-run", views.DraftDryRunView.as_view()),
    path(COMMAND, views.CommandView.as_view()),
    path(f"{COMMAND}/dry-run", views.DryRunView.as_view()),
    path(f"{COMMAND}/revisions", views.RevisionsView.as_view()),
    path(f"{COMMAND}/words", views.WordsView.as_view()),
    path(f"{COMMAND}/schema", views.SchemaView.as_view()),
]
