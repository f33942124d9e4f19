"""A room's run log, and a run's page."""

from functools import partial
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Paging, parse
from chatrooms.core.web.pages import go_to, is_htmx, room_page
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.long_jobs import long_jobs, stop_job
from chatrooms.tables.writes.pages.undoing import shows_conflicts
from chatrooms.tables.writes.runs import listing as runs
from chatrooms.tables.writes.schemas import RunQuery
from chatrooms.tables.writes.templatetags.effects import SHOWN_EFFECTS
from chatrooms.tables.writes.undo.undoing import undo_run

_RUNS_A_PAGE = 50


@room_page()
def run_log(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    """For htmx, the list alone; with a cursor, only its next rows."""
    filters = {name: request.GET[name] for name in ("command_id", "status", "cursor") if request.GET.get(name)}
    query = parse(RunQuery, {**filters, "limit": _RUNS_A_PAGE})
    template = "runs" if not is_htmx(request) else "run_rows" if query.cursor else "run_list"
    context = {"listing": runs.list_runs(access, query), "query": query, "long_jobs": partial(long_jobs, access)}
    return render(request, f"writes/{template}.html", context)


@room_page("POST")
def stop(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    stop_job(access, request.POST.get("job", ""))
    return go_to(request, room_url("writes:runs", access), _("That job is no longer running."))


@room_page()
def run_page(request: HttpRequest, access: RoomAccess, run_id: UUID) -> HttpResponse:
    return render(request, "writes/run.html", {"run": runs.get_run(access, run_id, SHOWN_EFFECTS)})


@room_page()
def more_effects(request: HttpRequest, access: RoomAccess, run_id: UUID) -> HttpResponse:
    listing = runs.list_effects(access, run_id, Paging(limit=SHOWN_EFFECTS, cursor=request.GET.get("cursor")))
    context = {"run_id": run_id, "effects": listing.items, "cursor": listing.next_cursor}
    return render(request, "writes/effect_page.html", context)


@room_page("POST", writes_room=True)
@shows_conflicts
def undo(request: HttpRequest, access: RoomAccess, run_id: UUID) -> HttpResponse:
    result = undo_run(access, run_id, source="page")
    message = _("Undone") if result.status == "succeeded" else _("The undo is waiting for approval")
    return go_to(request, room_url("writes:run", access, run_id=result.run_id), message)
