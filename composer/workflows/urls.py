from django.urls import include, path

from chatrooms.core.web.rest import ROOM
from composer.workflows.api import agui, control, queries, saved, streams

urlpatterns = [
    path("", include("composer.workflows.pages.urls")),
    path("api/chat", streams.ChatView.as_view()),
    path("api/ag-ui", agui.AgUiView.as_view()),
    path("api/ws/chat", streams.SocketOnlyView.as_view()),
    path("api/workflows/resume", control.ResumeView.as_view()),
    path("api/workflows/signal", control.SignalView.as_view()),
    path("api/workflows/stop", control.StopView.as_view()),
    path("api/workflows/retry", control.RetryView.as_view()),
    path("api/workflows", queries.NamesView.as_view()),
    path("api/workflows/<path:name>", queries.DetailView.as_view()),
    path("api/workflow-catalog", queries.CatalogView.as_view()),
    path("api/primitives", queries.PrimitivesView.as_view()),
    path("api/capabilities", queries.CapabilitiesView.as_view()),
    path("api/agents", queries.AgentsView.as_view()),
    path("api/actors/<str:actor_id>", queries.ActorView.as_view()),
    path("api/actors/<str:actor_id>/timeline", queries.TimelineView.as_view()),
    path("api/actors/<str:actor_id>/events", streams.EventsView.as_view()),
    path(f"{ROOM}/workflows", saved.SavedWorkflowsView.as_view()),
    path(f"{ROOM}/workflows/<uuid:workflow_id>", saved.SavedWorkflowView.as_view()),
]
