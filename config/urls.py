from django.contrib import admin
from django.urls import include, path

from chatrooms.core.web.rest import ROOM
from config.operations.health import HealthView
from config.operations.metrics import MetricsView
from config.operations.openapi import OpenApiView, api_page
from config.operations.room_api.api import RoomDocumentView

urlpatterns = [
    path("", include("commands.urls")),
    path("", include("chatrooms.tables.writes.urls")),
    path("", include("chatrooms.tables.urls")),
    path("", include("chatrooms.tables.saved_views.urls")),
    path("", include("chatrooms.timeline.urls")),
    path("", include("commands.automation.urls")),
    path("", include("commands.automation.oauth.urls")),
    path("", include("commands.dashboards.urls")),
    path("", include("commands.plans.urls")),
    path("", include("composer.urls")),
    path("", include("composer.workflows.urls")),
    path("", include("composer.llm.urls")),
    path("", include("chatrooms.identity.urls")),
    path("", include("chatrooms.core.urls")),
    path("", include("chatrooms.core.pages.urls")),
    path("healthz", HealthView.as_view()),
    path("metrics", MetricsView.as_view()),
    path("openapi.json", OpenApiView.as_view()),
    path(f"{ROOM}/openapi.json", RoomDocumentView.as_view()),
    path("docs", api_page),
    path("admin/", admin.site.urls),
]

handler400 = "chatrooms.core.web.pages.refusals.bad_request"
handler403 = "chatrooms.core.web.pages.refusals.forbidden"
handler404 = "chatrooms.core.web.pages.refusals.not_found"
handler500 = "chatrooms.core.web.pages.refusals.fault"
