from django.urls import path

from chatrooms.core.web.pages.sidebar import add_section
from commands.automation.pages import api_tools, schedules
from commands.pages import browsing, editor, revisions, running

ROOM = "rooms/<uuid:chatroom_id>"
COMMAND = f"{ROOM}/commands/<uuid:command_id>"

add_section(browsing.SECTION)

app_name = "commands"
urlpatterns = [
    path(f"{ROOM}/commands", browsing.command_list, name="list"),
    path(f"{ROOM}/commands/menu", running.menu, name="menu"),
    path(f"{ROOM}/commands/people", running.people, name="people"),
    path(f"{ROOM}/commands/new", editor.new_command, name="new"),
    path(f"{ROOM}/commands/new/check", editor.check),
    path(COMMAND, browsing.overview, name="command"),
    path(f"{COMMAND}/run", running.run, name="run"),
    path(f"{COMMAND}/choices", running.choices, name="choices"),
    path(f"{COMMAND}/runs", browsing.run_log, name="runs"),
    path(f"{COMMAND}/runs/<uuid:run_id>/undo", running.undo, name="undo"),
    path(f"{COMMAND}/revisions", revisions.revision_list, name="revisions"),
    path(f"{COMMAND}/revisions/<int:number>", revisions.revision_changes, name="revision"),
    path(f"{COMMAND}/edit", editor.edit_command, name="edit"),
    path(f"{COMMAND}/edit/check", editor.check),
    path(f"{COMMAND}/delete", editor.delete, name="delete"),
    path(f"{COMMAND}/schedules", schedules.schedule_list, name="schedules"),
    path(f"{COMMAND}/schedules/new", schedules.new_schedule, name="new-schedule"),
    path(f"{ROOM}/schedules/<uuid:schedule_id>/switch", schedules.switch_schedule, name="switch-schedule"),
    path(f"{ROOM}/schedules/<uuid:schedule_id>/delete", schedules.delete_schedule, name="delete-schedule"),
    path(f"{ROOM}/api-tools", api_tools.tool_list, name="api-tools"),
    path(f"{ROOM}/api-tools/new", api_tools.edit_tool, name="new-api-tool"),
    path(f"{ROOM}/api-tools/<uuid:tool_id>", api_tools.edit_tool, name="api-tool"),
    path(f"{ROOM}/api-tools/<uuid:tool_id>/delete", api_tools.delete_tool, name="delete-api-tool"),
]
