from django.urls import include, path

from chatrooms.core.rest import ROOM
from commands.automation import views
from commands.automation.agents.views import AgentToolsView, AgentToolView, McpView

urlpatterns = [
    path(f"{ROOM}/api-tools", views.ApiToolsView.as_view()),
    path(f"{ROOM}/api-tools/<uuid:tool_id>", views.ApiToolView.as_view()),
    path(f"{ROOM}/webhook-secret", views.SigningSecretView.as_view()),
    path(f"{ROOM}/webhook-secret/rotate", views.SecretRotationView.as_view()),
    path(f"{ROOM}/tables/<str:table_id>/triggers", views.TriggersView.as_view()),
    path(f"{ROOM}/tables/<str:table_id>/triggers/<uuid:trigger_id>", views.TriggerView.as_view()),
    path(f"{ROOM}/schedules", views.SchedulesView.as_view()),
    path(f"{ROOM}/schedules/<uuid:schedule_id>", views.ScheduleView.as_view()),
    path(f"{ROOM}/deliveries", views.RoomDeliveriesView.as_view()),
    path(f"{ROOM}/deliveries/cancel", views.RoomDeliveriesCancelView.as_view()),
    path(f"{ROOM}/deliveries/retry", views.RoomDeliveriesRetryView.as_view()),
    path(f"{ROOM}/deliveries/<uuid:delivery_id>/cancel", views.RoomDeliveryCancelView.as_view()),
    path(f"{ROOM}/deliveries/<uuid:delivery_id>/retry", views.RoomDeliveryRetryView.as_view()),
    path("root/deliveries", views.DeliveriesView.as_view()),
    path("root/deliveries/<uuid:delivery_id>/retry", views.DeliveryRetryView.as_view()),
    path("private/agent_tools/<uuid:chatroom_id>", AgentToolsView.as_view()),
    path("private/agent_tools/<uuid:chatroom_id>/<str:agent_tool_name>", AgentToolView.as_view()),
    path("mcp/chatroom/<uuid:chatroom_id>", McpView.as_view()),
    path("", include("commands.automation.pages")),
    path("", include("commands.automation.delivery_pages")),
]
