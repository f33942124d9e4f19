"""The Content-Security-Policy of every HTML response."""

from collections.abc import Awaitable, Callable
from typing import Any

from asgiref.sync import iscoroutinefunction
from django.http import HttpRequest, HttpResponseBase
from django.utils.decorators import sync_and_async_middleware

HEADER = "Content-Security-Policy"
SHARED = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
STRICT = f"{SHARED}; script-src 'self'; style-src 'self'"
# The admin's theme evaluates Alpine expressions, and the API browser starts from an inline script.
OPERATOR = f"{SHARED}; script-src 'self' 'unsafe-inline' 'unsafe-eval'; style-src 'self' 'unsafe-inline'"
OPERATOR_PATHS = ("/admin/", "/docs")


def _protect(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    if response.get("Content-Type", "").startswith("text/html"):
        response.setdefault(HEADER, OPERATOR if request.path_info.startswith(OPERATOR_PATHS) else STRICT)
    return response


@sync_and_async_middleware
def content_security_policy(
    get_response: Callable[[HttpRequest], Any],
) -> Callable[[HttpRequest], HttpResponseBase | Awaitable[HttpResponseBase]]:
    async def protect_async(request: HttpRequest) -> HttpResponseBase:
        return _protect(request, await get_response(request))

    def protect(request: HttpRequest) -> HttpResponseBase:
        return _protect(request, get_response(request))

    return protect_async if iscoroutinefunction(get_response) else protect
