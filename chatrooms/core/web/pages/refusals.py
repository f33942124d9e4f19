"""How a refusal or a fault looks to someone in a browser."""

import re
import sys
from contextlib import nullcontext, suppress
from typing import Any, NamedTuple
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import Resolver404, resolve
from django.utils import translation
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import (
    BAD_REQUEST,
    FORBIDDEN,
    INTERNAL_ERROR,
    NOT_A_MEMBER,
    NOT_FOUND,
    ROOM_NOT_FOUND,
    TOO_LARGE,
)
from chatrooms.core.errors.exceptions import as_refusal
from chatrooms.core.web.pages.editing import EditConflict
from chatrooms.core.web.pages.responses import is_htmx
from chatrooms.core.web.pages.source_errors import SourceErrors
from chatrooms.core.web.rest.responses import refusal_response
from chatrooms.core.wording import for_reader, place_of

_LAST_PLACE_OF_A_ROOM_ID = 5


class WayBack(NamedTuple):
    """An error page's button, where the home page is not the place to go on from."""

    url: str
    words: str


class CellRefusal(Refusal):
    """Its `extra` tells the page which cell of a range is at fault."""


def _message(refusal: Refusal) -> str:
    """The API's fixed wording is for programs; people get a sentence that says what to do."""
    if refusal.kind == NOT_A_MEMBER:
        return _("You are not in this room. Ask one of its managers to add you.")
    if refusal.kind == ROOM_NOT_FOUND:
        return _("This room does not exist, or it was deleted.")
    return for_reader(refusal.message)


def _fields(refusal: Refusal) -> dict[str, str]:
    return by_field(refusal.extra.get("errors") or [{"path": refusal.extra.get("path"), "message": refusal.message}])


def by_field(faults: list[Any]) -> dict[str, str]:
    """Faults by the name of the control that each belongs to."""
    named = ((fault, fault["path"]) for fault in faults if isinstance(fault, dict) and fault.get("path"))
    placed = ((fault, re.sub(r"^(inputs|values)\.", "", path)) for fault, path in named)
    return {name: _beside_field(fault, name) for fault, name in placed}


def _beside_field(fault: dict[str, str], name: str) -> str:
    """The message to show under a field, without the field's name: "lines[1].qty must be…" becomes "Must be…"."""
    if fault.get("error") == "missing_input":
        return _("Fill this in.")
    message, place = for_reader(fault["message"]), place_of(fault["message"]) or name
    complaint = capfirst(re.sub(f"^({re.escape(place)} |「{re.escape(place)}」)", "", message))
    return f"{complaint} {for_reader(fault['hint'])}" if fault.get("hint") else complaint


def _page(refusal: Refusal, title: str = "") -> dict[str, str]:
    symbol, usual_title = {
        403: ("lock", _("You don’t have access")),
        404: ("search", _("Page not found")),
        500: ("alert", _("Something went wrong")),
    }.get(refusal.status, ("alert", _("That didn’t work")))
    return {"symbol": symbol, "title": title or usual_title, "message": _message(refusal)}


def show_refusal(
    request: HttpRequest, refusal: Refusal, way_back: WayBack | None = None, title: str = ""
) -> HttpResponse:
    """An error page, or for htmx the facts from which the page shows a field error or a toast."""
    response: HttpResponse
    if is_htmx(request):
        facts: dict[str, Any] = {"message": _message(refusal), "fields": _fields(refusal)}
        if isinstance(refusal, EditConflict):
            facts["conflicts"] = render_to_string("ui/conflicts.html", {"conflicts": refusal.conflicts})
        if isinstance(refusal, CellRefusal):
            facts["cell"] = refusal.extra
        if isinstance(refusal, SourceErrors):
            facts["lines"] = refusal.lines
        response = JsonResponse(facts, status=refusal.status)
    else:
        response = render(
            request, "ui/error.html", {**_page(refusal, title), "way_back": way_back}, status=refusal.status
        )
    response["X-Refusal"] = refusal.code
    return response


def _is_program(request: HttpRequest) -> bool:
    is_browser = is_htmx(request) or "text/html" in request.headers.get("Accept", "")
    # Some HTTP libraries ask for HTML by default.
    return not is_browser or request.headers.get("Authorization", "").lower().startswith("bearer ")


def _plain_page(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    """Rendered without the request, whose session or form may be what failed."""
    context = _page(refusal) | {"theme": request.COOKIES.get("theme", "")}
    return HttpResponse(render_to_string("ui/error.html", context), status=refusal.status)


def refuse_unread(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    """For a request of which only the headers can be used: its body is unread, and no middleware need have run."""
    if _is_program(request):
        return refusal_response(refusal)
    is_chosen = hasattr(request, "LANGUAGE_CODE")
    with nullcontext() if is_chosen else translation.override(translation.get_language_from_request(request)):
        if is_htmx(request):
            return show_refusal(request, refusal)
        return _plain_page(request, refusal)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The CSRF check reads a form before any view does, so one that is too large ends up here."""
    refusal = as_refusal(exception)
    if refusal is None or refusal.kind != TOO_LARGE:
        # The exception's own words are for the log.
        refusal = BAD_REQUEST(_("The server could not use this request. Go back and try again."))
    return refuse_unread(request, refusal)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse_unread(request, FORBIDDEN(_("You cannot do that here.")))


def _has_malformed_room_id(path: str) -> bool:
    """Whether the path would match a route if its room id were a valid UUID."""
    segments, nil = path.split("/"), UUID(int=0)
    for place in range(1, min(len(segments), _LAST_PLACE_OF_A_ROOM_ID + 1)):
        with suppress(Resolver404):
            mended = "/".join([*segments[:place], str(nil), *segments[place + 1 :]])
            if segments[place] and resolve(mended).kwargs.get("chatroom_id") == nil:
                return True
    return False


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    refusal = NOT_FOUND(_("There is nothing at this address."))
    if _has_malformed_room_id(request.path_info):
        refusal = ROOM_NOT_FOUND("Chatroom Not found")
    if _is_program(request):
        return JsonResponse({"detail": refusal.detail}, status=refusal.status)
    return render(request, "ui/error.html", _page(refusal), status=refusal.status)


def fault(request: HttpRequest) -> HttpResponse:
    """Admin and the middleware have no handler of their own, so a full disk or an outage there ends up here too."""
    error = sys.exception()
    refusal = as_refusal(error) if isinstance(error, Exception) else None
    refusal = refusal or INTERNAL_ERROR(_("The problem has been logged. Try again in a moment."))
    if _is_program(request):
        return JsonResponse({"detail": refusal.detail}, status=refusal.status)
    return _plain_page(request, refusal)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    if is_htmx(request):
        return show_refusal(request, FORBIDDEN(_("This page has expired. Reload it and try again.")))
    # Reloading would send the same form again, so the button opens the form's page afresh.
    origin = request.headers.get("Referer", "")
    is_own = url_has_allowed_host_and_scheme(origin, {request.get_host()})
    way_back = WayBack(origin, _("Open the page again")) if is_own else None
    refusal = FORBIDDEN(_("The page had expired, so nothing was changed."))
    return show_refusal(request, refusal, way_back, title=_("That didn’t work"))
