from dataclasses import dataclass, field
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from rest_framework.response import Response

from chatrooms.core import json
from chatrooms.core.errors import Refusal


@dataclass(frozen=True, slots=True)
class Reply:
    """A body with another status than its operation's usual one, or with headers."""

    content: Any
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)


def refusal_response(refusal: Refusal) -> HttpResponse:
    """For a request that is refused before it reaches a view."""
    body = json.dumps({"detail": refusal.detail})
    return HttpResponse(body, content_type="application/json", status=refusal.status, headers=refusal.headers)


def respond(result: Any, status: int) -> HttpResponseBase:
    if isinstance(result, HttpResponseBase):
        return result
    if isinstance(result, Reply):
        return Response(result.content, result.status or status, headers=result.headers)
    if result is None:
        return HttpResponse(status=204)
    return Response(result, status)
