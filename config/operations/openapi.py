"""The OpenAPI document, read from the same annotations that validate each request."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from pydantic import BaseModel, ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from chatrooms.core import json
from chatrooms.core.web.idempotency.keys import HEADER
from chatrooms.core.web.rest import ApiView, PublicView, RawJson, RestView, operation
from chatrooms.core.web.rest.operation import Operation
from config.serving.routes import every_route

_PARAMETER = re.compile(r"<(?:(\w+):)?(\w+)>")
_CONVERTERS = {"uuid": {"type": "string", "format": "uuid"}, "int": {"type": "integer", "minimum": 0}}
_INTRODUCTION = (
    "Sign in with `POST /public/auth/token`, or make a key with `POST /private/api-keys`. "
    "Send either as `Authorization: Bearer …`, which **Authorize** does on this page."
)
_KEY = {HEADER: "A repeat with the same key writes nothing and answers as the first did."}
_TEXT = {"type": "string"}
_EVENT = {
    "description": "One of the stream's events. Its `data` is an AG-UI frame.",
    "type": "object",
    "properties": {"id": _TEXT, "data": {**_TEXT, "contentMediaType": "application/json"}},
}
_STREAMED = {"text/event-stream": _EVENT, "text/plain": _TEXT}
_FILE = {"type": "string", "format": "binary"}
_TAGS = {
    "config": "Operation",
    "chatrooms.core": "People and rooms",
    "chatrooms.tables.transfer": "Import and export",
    "chatrooms.tables.writes": "Records, runs and approvals",
    "chatrooms.tables": "Tables",
    "commands.automation": "Automation and agents",
    "commands": "Commands",
    "composer.llm": "Models and quotas",
    "composer.room_files": "Room files",
    "composer.workflows": "Workflows",
    "composer": "Composer",
}


class ErrorDetail(BaseModel):
    """Some errors have more keys, such as `errors`, `step` and `path`."""

    model_config = ConfigDict(extra="allow")

    error: str
    message: str = ""


class Error(BaseModel):
    detail: ErrorDetail | str


@dataclass(frozen=True)
class Endpoint:
    route: str
    method: str
    view: Any
    described: Operation

    @property
    def path(self) -> str:
        return _PARAMETER.sub(r"{\2}", self.route)

    @property
    def error(self) -> Any:
        if self.view.protocol_error_shape:
            return Error | self.view.protocol_error_shape
        return self.view.error_shape or Error


def endpoints() -> Iterator[Endpoint]:
    for route, pattern in every_route():
        view = getattr(pattern.callback, "view_class", None)
        if view and issubclass(view, RestView):
            for method in view.http_method_names:
                if hasattr(view, method):
                    yield Endpoint(route, method, view, getattr(view, method).operation)


class _Schemas:
    """JSON Schemas for many types at once, so that they share components and no two get one name."""

    def __init__(self, wanted: set[tuple[Any, JsonSchemaMode]]) -> None:
        ordered = sorted(wanted, key=repr)
        inputs = [(kind, mode, TypeAdapter(kind)) for kind, mode in ordered]
        self.references, shared = TypeAdapter.json_schemas(
            inputs, ref_template="#/components/schemas/{model}", schema_generator=_Untitled
        )
        self.components = shared["$defs"]

    def request(self, kind: Any) -> dict[str, Any]:
        return self.references[kind, "validation"]

    def response(self, kind: Any) -> dict[str, Any]:
        return self.references[kind, "serialization"]

    def fields(self, shape: Any) -> tuple[dict[str, Any], list[str]]:
        """A query's or form's fields, in which a value is left out rather than null."""
        schema = self.components[self.request(shape)["$ref"].rpartition("/")[2]]
        return {name: _not_null(field) for name, field in schema["properties"].items()}, schema.get("required", [])


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _not_null(field: dict[str, Any]) -> dict[str, Any]:
    rest = {key: value for key, value in field.items() if value is not None and key != "anyOf"}
    choices = [choice for choice in field.get("anyOf", []) if choice != {"type": "null"}]
    return {**rest, **(choices[0] if len(choices) == 1 else {"anyOf": choices} if choices else {})}


def _types(endpoint: Endpoint) -> Iterator[tuple[Any, JsonSchemaMode]]:
    described = endpoint.described
    for taken in (described.documented_body or described.body, described.query, described.form):
        if taken:
            yield taken, "validation"
    for given in (*described.responses.values(), endpoint.error):
        if given:
            yield given, "serialization"


def _parameters(endpoint: Endpoint, schemas: _Schemas) -> Iterator[dict[str, Any]]:
    for converter, name in _PARAMETER.findall(endpoint.route):
        yield {"name": name, "in": "path", "required": True, "schema": _CONVERTERS.get(converter, {"type": "string"})}
    if endpoint.described.query:
        fields, required = schemas.fields(endpoint.described.query)
        for name, field in fields.items():
            yield {"name": name, "in": "query", "required": name in required, "schema": field}
    for name, description in {**(_KEY if endpoint.described.writes else {}), **endpoint.described.headers}.items():
        yield {"name": name, "in": "header", "description": description, "schema": {"type": "string"}}


def _request_body(described: Operation, schemas: _Schemas) -> dict[str, Any]:
    if described.form:
        fields, required = schemas.fields(described.form)
        form = {"type": "object", "properties": {**fields, "file": _FILE}, "required": [*required, "file"]}
        return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": form}}}}
    if body := described.documented_body or described.body:
        return {"requestBody": {"required": True, "content": {"application/json": {"schema": schemas.request(body)}}}}
    return {}


def _responses(endpoint: Endpoint, schemas: _Schemas) -> dict[str, Any]:
    error = {"application/json": {"schema": schemas.response(endpoint.error)}}
    responses: dict[str, Any] = {
        "4XX": {"description": "The request is refused; the body names the cause.", "content": error},
        "503": {"description": "Busy or unavailable for now.", "content": error},
    }
    media_types = endpoint.described.media_types
    for status, kind in endpoint.described.responses.items():
        response = responses[str(status)] = {"description": HTTPStatus(status).phrase}
        if kind:
            response["content"] = {each: {"schema": schemas.response(kind)} for each in media_types}
        elif "application/json" not in media_types:
            response["content"] = {each: {"schema": _STREAMED.get(each, _FILE)} for each in media_types}
    return dict(sorted(responses.items()))


def _describe(endpoint: Endpoint, schemas: _Schemas) -> dict[str, Any]:
    summary, _, description = (inspect.getdoc(getattr(endpoint.view, endpoint.method)) or "").partition("\n")
    credentials = ["jwt", "apiKey"] if getattr(endpoint.view, "api_keys", False) else ["jwt"]
    words = re.findall(r"[a-z]+", endpoint.path.rpartition("/chatroom/{chatroom_id}")[2] or endpoint.path)
    return {
        "operationId": "_".join([endpoint.method, *words]),
        "tags": [next(tag for module, tag in _TAGS.items() if endpoint.view.__module__.startswith(module))],
        "summary": summary.rstrip("."),
        "description": description.strip(),
        "security": [{name: []} for name in credentials] if issubclass(endpoint.view, ApiView) else [],
        "parameters": list(_parameters(endpoint, schemas)),
        **_request_body(endpoint.described, schemas),
        "responses": _responses(endpoint, schemas),
    }


@cache
def document() -> bytes:
    found = list(endpoints())
    schemas = _Schemas({wanted for endpoint in found for wanted in _types(endpoint)})
    paths: dict[str, dict[str, Any]] = {}
    for endpoint in sorted(found, key=lambda each: each.path):
        paths.setdefault(endpoint.path, {})[endpoint.method] = _describe(endpoint, schemas)
    bearer = {"type": "http", "scheme": "bearer"}
    security = {
        "jwt": {**bearer, "description": "The `access` token from `POST /public/auth/token`."},
        "apiKey": {**bearer, "description": "A key from `POST /private/api-keys`."},
    }
    return json.dumps(
        {
            "openapi": "3.1.0",
            "info": {"title": "Command Composer", "version": "1", "description": _INTRODUCTION},
            "tags": [{"name": tag} for tag in _TAGS.values()],
            "paths": paths,
            "components": {"schemas": schemas.components, "securitySchemes": security},
        }
    )


class OpenApiView(PublicView):
    @operation(dict[str, Any])
    def get(self) -> RawJson:
        """This document"""
        return RawJson(document())


def api_page(request: HttpRequest) -> HttpResponse:
    return render(request, "config/api.html")
