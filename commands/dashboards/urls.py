from django.urls import include, path

from chatrooms.core.web.rest import ROOM
from commands.dashboards import api

DASHBOARD = f"{ROOM}/dashboards/<uuid:dashboard_id>"

urlpatterns = [
    path(f"{ROOM}/dashboards", api.DashboardsView.as_view()),
    path(DASHBOARD, api.DashboardView.as_view()),
    path(f"{DASHBOARD}/tiles", api.TilesView.as_view()),
    path(f"{DASHBOARD}/tiles/<slug:tile_id>", api.TileView.as_view()),
    path("", include("commands.dashboards.pages.urls")),
]
