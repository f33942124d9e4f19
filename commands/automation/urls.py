from django.urls import include, path

from chatrooms.core.web.rest import ROOM
from commands.automation import api
from commands.automation.mcp.api import AgentToolsView, AgentToolView, McpView

urlpatterns = [
    path(f"{ROOM}/api-tools", api.ApiToolsView.as_view()),
    path(f"{ROOM}/api-tools/<uuid:tool_id>", api.ApiToolView.as_view()),
    path(f"{ROOM}/webhook-secret", api.SigningSecretView.as_view()),
    path(f"{ROOM}/webhook-secret/rotate", api.SecretRotationView.as_view()),
    path(f"{ROOM}/tables/<str:table_id>/triggers", api.TriggersView.as_view()),
    path(f"{ROOM}/tables/<str:table_id>/triggers/<uuid:trigger_id>", api.TriggerView.as_view()),
    path(f"{ROOM}/schedules", api.SchedulesView.as_view()),
    path(f"{ROOM}/schedules/<uuid:schedule_id>", api.ScheduleView.as_view()),
    path(f"{ROOM}/deliveries", api.RoomDeliveriesView.as_view()),
    path(f"{ROOM}/deliveries/cancel", api.RoomDeliveriesCancelView.as_view()),
    path(f"{ROOM}/deliveries/retry", api.RoomDeliveriesRetryView.as_view()),
    path(f"{ROOM}/deliveries/<uuid:delivery_id>/cancel", api.RoomDeliveryCancelView.as_view()),
    path(f"{ROOM}/deliveries/<uuid:delivery_id>/retry", api.RoomDeliveryRetryView.as_view()),
    path("root/deliveries", api.DeliveriesView.as_view()),
    path("root/deliveries/<uuid:delivery_id>/retry", api.DeliveryRetryView.as_view()),
    path("private/agent_tools/<uuid:chatroom_id>", AgentToolsView.as_view()),
    path("private/agent_tools/<uuid:chatroom_id>/<str:agent_tool_name>", AgentToolView.as_view()),
    path("mcp/chatroom/<uuid:chatroom_id>", McpView.as_view()),
    path("", include("commands.automation.endpoints.urls")),
    path("", include("commands.automation.pages.urls")),
]
