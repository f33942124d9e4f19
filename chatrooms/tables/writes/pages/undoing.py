"""Telling someone what stands in the way of their undo."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import UNDO_CONFLICT
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import is_htmx
from chatrooms.tables.writes.models import Run
from chatrooms.tables.writes.permissions import Viewer
from chatrooms.tables.writes.runs.listing import user_names

View = Callable[..., HttpResponse]


def shows_conflicts(view: View) -> View:
    """Answer a conflict with a dialog that lists the records, each with the later run that changed it."""

    @wraps(view)
    def answer(request: HttpRequest, access: RoomAccess, **parameters: Any) -> HttpResponse:
        try:
            return view(request, access, **parameters)
        except Refusal as refusal:
            rows = refusal.extra.get("rows", ())
            if not (refusal.kind == UNDO_CONFLICT and is_htmx(request) and any("run_id" in row for row in rows)):
                raise
        response = render(request, "writes/undo_conflict.html", {"rows": _with_later_runs(access, rows)})
        response["HX-Retarget"], response["HX-Reswap"] = "#dialog", "innerHTML"
        return response

    return answer


def _with_later_runs(access: RoomAccess, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A record's history tells any of its readers who changed it and how, but not all of them may open the run."""
    viewer = Viewer.of(access)
    runs = Run.objects.filter(id__in={row["run_id"] for row in rows if "run_id" in row}).defer("inputs", "output")
    names = user_names(run.user_id for run in runs)
    later = {
        str(run.id): {
            "run": run,
            "user_name": names.get(run.user_id, ""),
            "can_open": viewer.may_open(run),
            "title": viewer.title_of(run),
        }
        for run in runs
    }
    return [row | later.get(row.get("run_id", ""), {}) for row in rows]
