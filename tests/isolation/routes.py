"""The URL map, as one entry for each method of each route, page and admin page."""

import re
from dataclasses import dataclass

from django.urls import URLPattern

from chatrooms.core.web.rest import ROOM, RestView
from config.serving.routes import every_route

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
QUERIES = {"POST ROOM/query", "POST ROOM/query/export"}
"""They only read, though they are POSTs."""


@dataclass(frozen=True)
class Route:
    method: str
    pattern: str
    entry: URLPattern
    operation: object = None
    """What the API says of the route. A page has none."""

    @property
    def short(self):
        pattern = self.pattern.replace(f"/{ROOM}", "ROOM").replace("/rooms/<uuid:chatroom_id>", "PAGES")
        return self.method + " " + PARAMETER.sub(r"{\1}", pattern)

    @property
    def parameters(self):
        return set(PARAMETER.findall(self.pattern))

    @property
    def is_admin(self):
        return self.pattern.startswith("/admin/")


def _routes():
    for pattern, entry in every_route():
        view = getattr(entry.callback, "view_class", object)
        if issubclass(view, RestView):
            for name in view.http_method_names:
                if hasattr(view, name):
                    yield Route(name.upper(), pattern, entry, getattr(view, name).operation)
        else:
            # A page does not say which methods it takes.
            yield from (Route(method, pattern, entry) for method in ("GET", "POST"))


def routes():
    return [route for route in _routes() if not route.is_admin]


def admin_routes():
    """Those without a name only redirect."""
    return [route for route in _routes() if route.is_admin and route.entry.name]
