from django.urls import path

from commands.dashboards.pages import adding, arranging, browsing

DASHBOARDS = "rooms/<uuid:chatroom_id>/dashboards"
DASHBOARD = f"{DASHBOARDS}/<uuid:dashboard_id>"
TILE = f"{DASHBOARD}/tiles/<slug:tile_id>"

# What is under a dashboard is addressed from `Board.url`.
app_name = "dashboards"
urlpatterns = [
    path(DASHBOARDS, browsing.index, name="index"),
    path(f"{DASHBOARDS}/new", adding.new_dashboard, name="new"),
    path(f"{DASHBOARDS}/pin", adding.pin, name="pin"),
    path(DASHBOARD, browsing.dashboard_page, name="dashboard"),
    path(f"{DASHBOARD}/details", arranging.details),
    path(f"{DASHBOARD}/delete", arranging.delete),
    path(f"{DASHBOARD}/add/summary/<uuid:table_id>", adding.add_summary),
    path(f"{DASHBOARD}/add/view", adding.add_saved, {"kind": "view"}),
    path(f"{DASHBOARD}/add/command", adding.add_saved, {"kind": "command"}),
    path(f"{DASHBOARD}/add/filter", adding.add_filter),
    path(f"{DASHBOARD}/filters/<slug:column_id>/choices", browsing.filter_choices),
    path(f"{DASHBOARD}/filters/<slug:column_id>/remove", arranging.remove_filter),
    path(TILE, browsing.tile_result),
    path(f"{TILE}/arrange", arranging.arrange),
    path(f"{TILE}/title", arranging.rename),
    path(f"{TILE}/edit", arranging.edit),
    path(f"{TILE}/remove", arranging.remove),
]
