"""What a page view answers with, besides a rendered template."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult, urlsplit

from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST


class FieldErrors(Refusal):
    """Messages to show at a form's fields, by the name of each control."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        faults = [{"path": name, "message": str(message)} for name, message in fields.items()]
        super().__init__(INVALID_REQUEST, " ".join(map(str, fields.values())), {"errors": faults})


def cleaned(form: Form) -> dict[str, Any]:
    """A Django form's values, or its errors raised for the page to show."""
    if not form.is_valid():
        raise FieldErrors({name: str(errors[0]) for name, errors in form.errors.items()})
    return form.cleaned_data


def is_htmx(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def shown_path(request: HttpRequest) -> str:
    """The path of the page that made this htmx request."""
    return _shown_url(request).path


def shown_query(request: HttpRequest) -> str:
    return _shown_url(request).query


def _shown_url(request: HttpRequest) -> SplitResult:
    try:
        return urlsplit(request.headers.get("HX-Current-URL", "/"))
    except ValueError:
        return urlsplit("/")


def _trigger(response: HttpResponse, event: str, detail: object = True) -> HttpResponse:
    events = json.loads(response.get("HX-Trigger", "{}"))
    response["HX-Trigger"] = json.dumps(events | {event: detail})
    return response


def toast(response: HttpResponse, message: str, level: str = "success") -> HttpResponse:
    """Add a toast to an htmx response. `level` is "success" or "error"."""
    return _trigger(response, "toast", {"message": message, "level": level, "target": "body"})


def done(message: str = "", *, event: str = "") -> HttpResponse:
    """Stay on the page: close the dialog, show a toast, and fire `event` for parts that reload themselves."""
    # This one starts at the element that asked. It goes first, because htmx keeps a target for the events that follow.
    response = _trigger(HttpResponse(status=204), "close-dialog")
    if event:
        _trigger(response, event, {"target": "body"})
    if message:
        toast(response, message)
    return response


def go_to(request: HttpRequest, url: str, message: str = "") -> HttpResponse:
    """Load `url` as a whole page, and show a toast there."""
    if message:
        messages.success(request, message)
    if is_htmx(request):
        return HttpResponse(status=204, headers={"HX-Redirect": url})
    return HttpResponseRedirect(url)
