from django.urls import include, path

from chatrooms.core.web.rest import ROOM
from commands.automation.endpoints import api

ENDPOINTS = f"{ROOM}/commands/<uuid:command_id>/endpoints"
ENDPOINT = f"{ENDPOINTS}/<uuid:endpoint_id>"

urlpatterns = [
    path("webhooks/<uuid:chatroom_id>/<slug:webhook_token>", api.WebhookView.as_view()),
    path(ENDPOINTS, api.EndpointsView.as_view()),
    path(ENDPOINT, api.EndpointView.as_view()),
    path(f"{ENDPOINT}/confirm", api.ConfirmView.as_view()),
    path(f"{ENDPOINT}/calls", api.CallsView.as_view()),
    path(f"{ENDPOINT}/calls/<uuid:call_id>", api.CallView.as_view()),
    path(f"{ENDPOINT}/calls/<uuid:call_id>/replay", api.ReplayView.as_view()),
    path("", include("commands.automation.endpoints.pages.urls")),
]
