"""Lets a client that runs in a web page call the OAuth and MCP routes."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from chatrooms.core.web.rest import RestView

# The wildcard does not cover Authorization.
_PREFLIGHT = {"Access-Control-Allow-Headers": "Authorization, *", "Access-Control-Max-Age": "7200"}


class OpenToAnyOrigin(RestView):
    """Safe only for routes that read no cookie, where a page can do nothing without a token of its own."""

    constant_headers = {
        "Access-Control-Allow-Origin": "*",
        "Access-Control-Expose-Headers": "WWW-Authenticate, Retry-After",
    }
    """The server adds them too, when it refuses a request before the view runs."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response: HttpResponseBase
        if request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers:
            response = HttpResponse(status=204, headers=_PREFLIGHT)
        else:
            response = super().dispatch(request, *args, **kwargs)
        for name, value in self.constant_headers.items():
            response[name] = value
        return response
