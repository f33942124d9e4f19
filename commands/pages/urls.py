from django.urls import path

from commands.pages import browsing, editor, on_records, revisions, runners, running

ROOM = "rooms/<uuid:chatroom_id>"
COMMAND = f"{ROOM}/commands/<uuid:command_id>"


app_name = "commands"
urlpatterns = [
    path(f"{ROOM}/commands", browsing.command_list, name="list"),
    path(f"{ROOM}/commands/menu", running.menu, name="menu"),
    path(f"{ROOM}/commands/people", running.people, name="people"),
    path(f"{ROOM}/commands/new", editor.new_command, name="new"),
    path(f"{ROOM}/commands/new/check", editor.check),
    path(f"{ROOM}/tables/<uuid:table_id>/commands", on_records.buttons, name="for-table"),
    path(f"{ROOM}/tables/<uuid:table_id>/commands/<uuid:command_id>", on_records.run_on, name="run-on"),
    path(COMMAND, browsing.overview, name="command"),
    path(f"{COMMAND}/run", running.run, name="run"),
    path(f"{COMMAND}/choices", running.choices, name="choices"),
    path(f"{COMMAND}/runs", browsing.run_log, name="runs"),
    path(f"{COMMAND}/runs/<uuid:run_id>/undo", running.undo, name="undo"),
    path(f"{COMMAND}/revisions", revisions.revision_list, name="revisions"),
    path(f"{COMMAND}/revisions/<int:number>", revisions.revision_changes, name="revision"),
    path(f"{COMMAND}/runners", runners.runners, name="runners"),
    path(f"{COMMAND}/runners/preview", runners.preview, name="runners-preview"),
    path(f"{COMMAND}/edit", editor.edit_command, name="edit"),
    path(f"{COMMAND}/edit/check", editor.check),
    path(f"{COMMAND}/delete", editor.delete, name="delete"),
]
