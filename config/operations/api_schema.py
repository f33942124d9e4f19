"""Tells drf-spectacular what each `Operation` takes and gives, from the annotations that validate its requests."""

import inspect
import re
from collections.abc import Iterator
from functools import cache
from http import HTTPStatus
from typing import Any

from drf_spectacular.generators import EndpointEnumerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from pydantic import BaseModel, ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from chatrooms.core.web.idempotency.keys import HEADER
from chatrooms.core.web.rest import ApiView
from chatrooms.core.web.rest.operation import Operation

_BEARERS = {
    "jwt": "The `access` token from `POST /public/auth/token`.",
    "apiKey": "A key from `POST /private/api-keys`.",
}
_KEY = {HEADER: "A repeat with the same key writes nothing and answers as the first did."}
_REFUSALS = {"4XX": "The request is refused; the body names the cause.", "503": "Busy or unavailable for now."}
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
    "chatrooms.identity": "Invitations",
    "chatrooms.timeline": "Team chat",
    "chatrooms.tables.transfer": "Import and export",
    "chatrooms.tables.writes": "Records, runs and approvals",
    "chatrooms.tables": "Tables",
    "commands.automation": "Automation and agents",
    "commands.plans.room_files": "Room files",
    "commands.plans": "Plans",
    "commands": "Commands",
    "composer.llm": "Models and quotas",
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


class OperationSchema(AutoSchema):
    view: Any

    @property
    def handler(self) -> Any:
        return getattr(self.view, self.method.lower())

    @property
    def described(self) -> Operation:
        operation: Operation = self.handler.operation
        return operation

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        assert operation
        # drf-spectacular takes a body to be optional unless a serializer says otherwise.
        if "requestBody" in operation:
            operation["requestBody"]["required"] = True
        return {"security": [], **operation}

    def get_operation_id(self) -> str:
        if named := getattr(self.view, "operation_id", None):
            return str(named)
        words = re.findall(r"[a-z]+", self.path.rpartition("/chatroom/{chatroom_id}")[2] or self.path)
        return "_".join([self.method.lower(), *words])

    def get_tags(self) -> list[str]:
        return [next(tag for module, tag in _TAGS.items() if self.view.__module__.startswith(module))]

    def get_summary(self) -> str:
        return (inspect.getdoc(self.handler) or "").partition("\n")[0].rstrip(".")

    def get_description(self) -> str:  # type: ignore[override]
        return (inspect.getdoc(self.handler) or "").partition("\n")[2].strip()

    def get_auth(self) -> list[dict[str, Any]]:
        if not isinstance(self.view, ApiView):
            return []
        return [{name: []} for name in (_BEARERS if self.view.api_keys or self.view.scoped_keys else ["jwt"])]

    def get_override_parameters(self) -> list[Any]:
        fields, required = _schemas().fields(self.described.query) if self.described.query else ({}, [])
        headers = {**(_KEY if self.described.writes else {}), **self.described.headers}
        numbers = re.findall(r"<int:(\w+)>", self.path_regex)
        return [
            *(OpenApiParameter(name, {"type": "integer", "minimum": 0}, "path") for name in numbers),
            *(OpenApiParameter(name, field, "query", name in required) for name, field in fields.items()),
            *(OpenApiParameter(name, str, "header", description=text) for name, text in headers.items()),
        ]

    def get_request_serializer(self) -> Any:
        if self.described.form:
            fields, required = _schemas().fields(self.described.form)
            form = {"type": "object", "properties": {**fields, "file": _FILE}, "required": [*required, "file"]}
            return {"multipart/form-data": form}
        body = self.described.documented_body or self.described.body
        return {self.view.body_media_type: _schemas().request(body)} if body else None

    def get_response_serializers(self) -> Any:
        responses: dict[Any, OpenApiResponse] = {}
        for status, kind in sorted(self.described.responses.items()):
            for media_type in self.described.media_types:
                unshaped = None if media_type == "application/json" else _STREAMED.get(media_type, _FILE)
                schema = _schemas().response(kind) if kind else unshaped
                responses[str(status), media_type] = OpenApiResponse(schema, HTTPStatus(status).phrase)
        error = _schemas().response(_error_shape(self.view))
        for code, text in _REFUSALS.items():
            responses.setdefault((code, "application/json"), OpenApiResponse(error, text))
        return responses


def add_shared_parts(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    """drf-spectacular's hook for the finished document."""
    schemes = {name: {"type": "http", "scheme": "bearer", "description": text} for name, text in _BEARERS.items()}
    components = {"schemas": _schemas().components, "securitySchemes": schemes}
    return {**result, "tags": [{"name": tag} for tag in _TAGS.values()], "components": components}


class _Schemas:
    """JSON Schemas for many types at once, so that they share components and no two get one name.

    drf-spectacular's own pydantic extension takes only models, and describes a request as if it were a response.
    """

    def __init__(self, wanted: set[tuple[Any, JsonSchemaMode]]) -> None:
        ordered = sorted(wanted, key=repr)
        inputs = [(kind, mode, TypeAdapter(kind)) for kind, mode in ordered]
        self.references, shared = TypeAdapter.json_schemas(
            inputs, ref_template="#/components/schemas/{model}", schema_generator=_Untitled
        )
        self.components = shared["$defs"]

    def request(self, kind: Any) -> dict[str, Any]:
        return dict(self.references[kind, "validation"])

    def response(self, kind: Any) -> dict[str, Any]:
        return dict(self.references[kind, "serialization"])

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


def _error_shape(view: Any) -> Any:
    return Error | view.protocol_error_shape if view.protocol_error_shape else view.error_shape or Error


def _types(view: Any, described: Operation) -> Iterator[tuple[Any, JsonSchemaMode]]:
    for taken in (described.documented_body or described.body, described.query, described.form):
        if taken:
            yield taken, "validation"
    for given in (*described.responses.values(), _error_shape(view)):
        if given:
            yield given, "serialization"


@cache
def _schemas() -> _Schemas:
    wanted: set[tuple[Any, JsonSchemaMode]] = set()
    for *_, method, callback in EndpointEnumerator().get_api_endpoints():
        wanted.update(_types(callback.cls, getattr(callback.cls, method.lower()).operation))
    return _Schemas(wanted)
