"""What the URL map says about a path, before any view runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from asgiref.sync import iscoroutinefunction
from django.urls import Resolver404, ResolverMatch, URLPattern, URLResolver, get_resolver

from chatrooms.core.rest import PublicView


@dataclass(frozen=True, slots=True)
class Route:
    match: ResolverMatch | None = None
    is_api: bool = False
    is_async: bool = False
    written_room: Any = None
    """The room in whose queue a request other than GET waits."""


@lru_cache(maxsize=4096)
def route_of(path: str) -> Route:
    try:
        match = get_resolver().resolve(path)
    except Resolver404:
        return Route()
    view = getattr(match.func, "view_class", match.func)
    return Route(
        match,
        is_api=isinstance(view, type) and issubclass(view, PublicView),
        is_async=iscoroutinefunction(match.func),
        written_room=match.kwargs.get("chatroom_id") if getattr(view, "writes_room", False) else None,
    )


def every_route(patterns: list[Any] | None = None, prefix: str = "/") -> Iterator[tuple[str, URLPattern]]:
    """Each URL pattern with its whole path, in the order in which they are tried."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(entry, URLResolver):
            yield from every_route(entry.url_patterns, f"{prefix}{entry.pattern}")
        else:
            yield f"{prefix}{entry.pattern}", entry
