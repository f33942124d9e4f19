from django.urls import path

from commands.automation.pages import api_tools, callbacks, deliveries, schedules, triggers
from commands.pages.urls import COMMAND, ROOM

TRIGGERS = f"{ROOM}/tables/<uuid:table_id>/settings/triggers"
DELIVERIES = f"{ROOM}/runs/deliveries"

app_name = "automation"
urlpatterns = [
    path(f"{COMMAND}/schedules", schedules.schedule_list, name="schedules"),
    path(f"{COMMAND}/schedules/new", schedules.new_schedule, name="new-schedule"),
    path(f"{ROOM}/schedules/<uuid:schedule_id>", schedules.edit_schedule, name="schedule"),
    path(f"{ROOM}/schedules/<uuid:schedule_id>/switch", schedules.switch_schedule, name="switch-schedule"),
    path(f"{ROOM}/schedules/<uuid:schedule_id>/delete", schedules.delete_schedule, name="delete-schedule"),
    path(f"{COMMAND}/callbacks", callbacks.callback_list, name="callbacks"),
    path(f"{COMMAND}/callbacks/edit", callbacks.edit_callback, name="callback"),
    path(f"{COMMAND}/callbacks/delete", callbacks.delete_callback, name="delete-callback"),
    path(f"{ROOM}/api-tools", api_tools.tool_list, name="api-tools"),
    path(f"{ROOM}/api-tools/new", api_tools.edit_tool, name="new-api-tool"),
    path(f"{ROOM}/api-tools/<uuid:tool_id>", api_tools.edit_tool, name="api-tool"),
    path(f"{ROOM}/api-tools/<uuid:tool_id>/delete", api_tools.delete_tool, name="delete-api-tool"),
    path(TRIGGERS, triggers.trigger_list, name="triggers"),
    path(f"{TRIGGERS}/new", triggers.edit_trigger),
    path(f"{TRIGGERS}/<uuid:trigger_id>", triggers.edit_trigger),
    path(f"{TRIGGERS}/<uuid:trigger_id>/switch", triggers.switch_trigger),
    path(f"{TRIGGERS}/<uuid:trigger_id>/delete", triggers.delete_trigger),
    path(DELIVERIES, deliveries.delivery_list, name="deliveries"),
    path(f"{DELIVERIES}/cancel", deliveries.cancel_all, name="cancel-deliveries"),
    path(f"{DELIVERIES}/retry", deliveries.retry_all, name="retry-deliveries"),
    path(f"{DELIVERIES}/<uuid:delivery_id>/cancel", deliveries.cancel, name="cancel-delivery"),
    path(f"{DELIVERIES}/<uuid:delivery_id>/retry", deliveries.retry, name="retry-delivery"),
]
