from django.urls import path
from django.utils.translation import gettext_lazy as _

from chatrooms.core.web.pages.sidebar import Section, add_section
from chatrooms.core.web.pages.waiting import SOURCES
from composer.workflows.pages import runs, saved, waiting

app_name = "workflows"

add_section(
    Section(
        title=_("Workflows"),
        icon="workflow",
        order=30,
        items=saved.sidebar_items,
        index="workflows:index",
        empty=_("No workflows yet"),
        add="workflows:index",
        add_label=_("New workflow"),
    )
)
SOURCES.append(waiting.SOURCE)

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
