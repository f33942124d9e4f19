"""What the URL map says about a path, before any view runs."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from asgiref.sync import iscoroutinefunction
from django.http import HttpRequest
from django.urls import Resolver404, ResolverMatch, URLPattern, URLResolver, get_resolver

from chatrooms.core.fairness import (
    Place,
    password_checks,
    provider_calls,
    room_queries,
    room_reads,
    room_refreshes,
    room_writes,
)
from chatrooms.core.web.rest import RestView


@dataclass(frozen=True, slots=True)
class Route:
    match: ResolverMatch | None = None
    is_api: bool = False
    is_async: bool = False
    reading_queue: Callable[[], Place] = nullcontext
    """Where a GET waits its turn."""
    writing_queue: Callable[[], Place] = nullcontext
    """Where any other request does."""
    is_query: Callable[[HttpRequest], bool] | None = None
    view: object = None
    """Its class, or else its function."""

    def place_for(self, request: HttpRequest) -> Place:
        if request.method == "OPTIONS":
            return nullcontext()
        if request.method in ("GET", "HEAD"):
            room_id = self.match and self.match.kwargs.get("chatroom_id")
            return room_refreshes(room_id) if room_id and "HTTP_X_UNASKED" in request.META else self.reading_queue()
        if self.match and self.is_query and self.is_query(request):
            return room_queries(self.match.kwargs["chatroom_id"])
        return self.writing_queue()


@lru_cache(maxsize=4096)
def route_of(path: str) -> Route:
    try:
        match = get_resolver().resolve(path)
    except Resolver404:
        return Route()
    # Django lists each pattern that it tried, for its debug page. Kept with the match, the lists would fill 100 MB.
    match.tried = None
    view = getattr(match.func, "view_class", match.func)
    room_id = match.kwargs.get("chatroom_id")
    reads = room_queries if getattr(view, "runs_queries", False) else room_reads
    reading_queue: Callable[[], Place] = partial(reads, room_id) if room_id else nullcontext
    writing_queue = reading_queue
    if room_id and getattr(view, "writes_room", False):
        writing_queue = partial(room_writes, room_id)
    elif getattr(view, "checks_password", False) or match.view_name == "admin:login":
        writing_queue = password_checks
    elif getattr(view, "asks_provider", False):
        reading_queue = writing_queue = partial(provider_calls, match.kwargs.get("short_name", "").lower() or "OAuth")
    is_api = isinstance(view, type) and issubclass(view, RestView)
    is_query = getattr(view, "is_query", None)
    return Route(match, is_api, iscoroutinefunction(match.func), reading_queue, writing_queue, is_query, view)


def every_route(patterns: list[Any] | None = None, prefix: str = "/") -> Iterator[tuple[str, URLPattern]]:
    """Each URL pattern with its whole path, in the order in which they are tried."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(entry, URLResolver):
            yield from every_route(entry.url_patterns, f"{prefix}{entry.pattern}")
        else:
            yield f"{prefix}{entry.pattern}", entry
