"""The OpenAPI document, and the page that shows it."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from chatrooms.core import json
from chatrooms.core.web.rest import PublicView, RawJson, operation


@cache
def document() -> bytes:
    # Imported here, so that only a process which is asked for the document pays for the library.
    from drf_spectacular.generators import SchemaGenerator

    return json.dumps(SchemaGenerator().get_schema(public=True))


class OpenApiView(PublicView):
    @operation(dict[str, Any])
    def get(self) -> RawJson:
        """This document"""
        return RawJson(document())


def api_page(request: HttpRequest) -> HttpResponse:
    return render(request, "config/api.html")
