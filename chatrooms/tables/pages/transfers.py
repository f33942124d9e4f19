"""Exporting a table, and following an import or export to its end."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import go_to, is_htmx, room_page
from chatrooms.tables.pages.fields import Sheet, table_url
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.pages.importing import outcome_of
from chatrooms.tables.permissions import can_read
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.transfer import limits
from chatrooms.tables.transfer.background import transfers
from chatrooms.tables.transfer.background.meter import progress_of
from chatrooms.tables.transfer.exports.exporting import export_response
from chatrooms.tables.transfer.models import Transfer
from chatrooms.tables.transfer.schemas import ExportQuery
from chatrooms.tables.writes.runs.listing import get_run

_LISTED = 50


@room_page("GET", "POST", runs_queries=True)
def export(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponseBase:
    """A GET downloads a short export, and offers to start a long one."""
    view = View.read(Sheet.open(access, table_id), request.GET)
    asked = {**view.selection, "order_by": view.order_by, "format": request.GET.get("format", "csv")}
    query = parse(ExportQuery, asked)
    if request.method == "POST":
        return go_to(request, transfers.start_export(access, table_id, query).url)
    if not access.viewer_id and (count := transfers.records_if_long(access, table_id, query)):
        return render(request, "tables/transfers/long_export.html", {"sheet": view.sheet, "count": count})
    return export_response(access, table_id, query)


@room_page(viewed="private")
def index(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    context = {"transfers": transfers.own_transfers(access)[:_LISTED], "hours": limits.TRANSFER_HOURS}
    return render(request, "tables/transfers/index.html", context)


@room_page(viewed="private")
def transfer_page(request: HttpRequest, access: RoomAccess, transfer_id: UUID) -> HttpResponse:
    """The page asks for its progress again and again, and is loaded anew at the end."""
    transfer = transfers.find(access, transfer_id)
    if transfer.is_unfinished:
        template = "progress" if is_htmx(request) else "page"
        context = {"transfer": transfer, "progress": progress_of(transfer.id)}
        return render(request, f"tables/transfers/{template}.html", context)
    if is_htmx(request):
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    return render(request, "tables/transfers/page.html", _ending(access, transfer))


def _ending(access: RoomAccess, transfer: Transfer) -> dict[str, Any]:
    names = {table.id: table.name for table in room_snapshot(access).tables if can_read(access, table)}
    results = transfer.results or [{"table_id": str(transfer.table_id)}]
    tables = [
        {**each, "name": names[each["table_id"]], "url": table_url(access, each["table_id"])}
        for each in results
        if each["table_id"] in names
    ]
    context = {"transfer": transfer, "tables": tables, "hours": limits.TRANSFER_HOURS}
    if not transfer.run_id:
        return context
    run = get_run(access, transfer.run_id, limit=1)
    # One that waited for approval has its counts only in the run.
    counts = [run.output] if transfer.table_id and run.output else transfer.results
    return context | {"run": run, "outcome": outcome_of(run.status, counts), "unmatched": _left_out(transfer)}


def _left_out(transfer: Transfer) -> int:
    return sum(each["unmatched"] for each in transfer.results if not each["inserted"])


@room_page("POST", viewed="private")
def stop(request: HttpRequest, access: RoomAccess, transfer_id: UUID) -> HttpResponse:
    return go_to(request, transfers.stop(access, transfer_id).url)


@room_page(viewed="private")
def download(request: HttpRequest, access: RoomAccess, transfer_id: UUID) -> HttpResponseBase:
    return transfers.download(access, transfer_id)
