from django.urls import include, path

from chatrooms.core.web.rest import ROOM
from commands import api

COMMANDS = f"{ROOM}/commands"
COMMAND = f"{COMMANDS}/<uuid:command_id>"

urlpatterns = [
    path("", include("commands.pages.urls")),
    path(f"{COMMAND}/execute", api.ExecuteView.as_view()),
    path(COMMANDS, api.CommandsView.as_view()),
    path(f"{COMMANDS}/validate", api.ValidateView.as_view()),
    path(f"{COMMANDS}/dry-run", api.DraftDryRunView.as_view()),
    path(COMMAND, api.CommandView.as_view()),
    path(f"{COMMAND}/dry-run", api.DryRunView.as_view()),
    path(f"{COMMAND}/revisions", api.RevisionsView.as_view()),
    path(f"{COMMAND}/words", api.WordsView.as_view()),
    path(f"{COMMAND}/schema", api.SchemaView.as_view()),
]
