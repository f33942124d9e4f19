from django.urls import path

from composer.workflows.pages import runs, saved

app_name = "workflows"


BASE = "rooms/<uuid:chatroom_id>/workflows"
RUN = f"{BASE}/runs/<uuid:run_id>"

urlpatterns = [
    path(BASE, runs.index, name="index"),
    path(f"{BASE}/runs", runs.start, name="start"),
    path(RUN, runs.show, name="run"),
    path(f"{RUN}/progress", runs.progress, name="progress"),
    path(f"{RUN}/answers/<uuid:wait_id>", runs.answer, name="answer"),
    path(f"{RUN}/stop", runs.stop, name="stop"),
    path(f"{RUN}/retry", runs.retry, name="retry"),
    path(f"{BASE}/new", saved.edit, name="new"),
    path(f"{BASE}/<uuid:workflow_id>", saved.show, name="saved"),
    path(f"{BASE}/<uuid:workflow_id>/edit", saved.edit, name="edit"),
    path(f"{BASE}/<uuid:workflow_id>/delete", saved.delete, name="delete"),
]
