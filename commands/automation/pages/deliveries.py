"""A room's deliveries, for its managers."""

from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import go_to, room_page
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.writes.permissions import find_run
from commands.automation import deliveries
from commands.automation.schemas import RoomDeliveryQuery

_ROWS = 50


def _query(request: HttpRequest) -> RoomDeliveryQuery:
    given = {name: request.GET[name] for name in ("status", "run_id", "cursor") if request.GET.get(name)}
    return parse(RoomDeliveryQuery, {**given, "limit": _ROWS})


def _back(request: HttpRequest, access: RoomAccess, query: RoomDeliveryQuery, message: str) -> HttpResponse:
    shown = urlencode(query.model_dump(include={"status", "run_id"}, exclude_none=True))
    return go_to(request, f"{room_url('automation:deliveries', access)}?{shown}", message)


@room_page()
def delivery_list(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    query = _query(request)
    counts = deliveries.count_room_deliveries(access, query.run_id)
    labels = {
        "pending": _("Queued"),
        "failed": _("Failed"),
        "cancelled": _("Cancelled"),
        "dropped": _("Dropped"),
        "delivered": _("Done"),
    }
    context = {
        "query": query,
        "listing": deliveries.list_room_deliveries(access, query),
        "tabs": [(status, label, counts.get(status)) for status, label in labels.items()],
        "run": query.run_id and find_run(access, query.run_id),
    }
    return render(request, "writes/deliveries.html", context)


@room_page("POST")
def cancel_all(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    query = _query(request)
    count = deliveries.cancel_room_deliveries(access, query.run_id)
    message = ngettext("{count} delivery was cancelled.", "{count} deliveries were cancelled.", count)
    return _back(request, access, query, message.format(count=f"{count:,}"))


@room_page("POST")
def retry_all(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    query = _query(request)
    count = deliveries.retry_room_deliveries(access, query.status, query.run_id)
    message = ngettext("{count} delivery is queued again.", "{count} deliveries are queued again.", count)
    return _back(request, access, query, message.format(count=f"{count:,}"))


@room_page("POST")
def cancel(request: HttpRequest, access: RoomAccess, delivery_id: UUID) -> HttpResponse:
    query = _query(request)
    name = deliveries.cancel_room_delivery(access, delivery_id).name
    return _back(request, access, query, _("The delivery for {name} was cancelled.").format(name=name))


@room_page("POST")
def retry(request: HttpRequest, access: RoomAccess, delivery_id: UUID) -> HttpResponse:
    query = _query(request)
    name = deliveries.retry_room_delivery(access, delivery_id).name
    return _back(request, access, query, _("The delivery for {name} is queued again.").format(name=name))
