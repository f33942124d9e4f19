from dataclasses import dataclass, field
from typing import Any

from django.http import HttpResponse, HttpResponseBase

from chatrooms.core import json
from chatrooms.core.errors import Refusal


@dataclass(frozen=True, slots=True)
class RawJson:
    """A body that is JSON already, usually because PostgreSQL built it."""

    text: bytes | str


@dataclass(frozen=True, slots=True)
class Reply:
    """A body with another status than its operation's usual one, or with headers."""

    content: Any
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)


def json_response(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> HttpResponse:
    body = content.text if isinstance(content, RawJson) else json.dumps(content)
    return HttpResponse(body, content_type="application/json", status=status, headers=headers)


def refusal_response(refusal: Refusal) -> HttpResponse:
    return json_response({"detail": refusal.detail}, refusal.status, refusal.headers)


def respond(result: Any, status: int) -> HttpResponseBase:
    if isinstance(result, HttpResponseBase):
        return result
    if isinstance(result, Reply):
        return json_response(result.content, result.status or status, result.headers)
    if result is None:
        return HttpResponse(status=204)
    return json_response(result, status)
