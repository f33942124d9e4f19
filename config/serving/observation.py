"""A log line and a timing for each request."""

import logging
import os
import re

from django.http import HttpRequest
from prometheus_client import Histogram

from config.serving.routes import Route

logger = logging.getLogger("config.requests")

REQUEST_SECONDS = Histogram(
    "composer_http_request_seconds",
    "Time from a request to the start of its response.",
    ["route", "method", "status"],
    buckets=(0.002, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30),
)
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_REQUEST_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


def request_id_of(request: HttpRequest) -> str:
    """The id that a proxy gave the request, or a new one."""
    given = request.META.get("HTTP_X_REQUEST_ID", "")
    return given if _REQUEST_ID.fullmatch(given) else os.urandom(8).hex()


def observe(route: Route, method: str | None, status: int, seconds: float) -> None:
    # The pattern and its ids stand for the URL, whose query can hold a record's values or a signature.
    pattern = f"/{route.match.route}" if route.match else "other"
    method = method if method in _METHODS else "other"
    REQUEST_SECONDS.labels(pattern, method, status).observe(seconds)
    ids = {name: value for name, value in route.match.kwargs.items() if name.endswith("_id")} if route.match else {}
    fields = {"method": method, "route": pattern, "status": status, "ms": round(seconds * 1000, 1), **ids}
    logger.info("request", extra={"fields": fields})
