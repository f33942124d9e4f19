import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, get_type_hints

from django.http import HttpResponse, HttpResponseBase
from pydantic import BaseModel
from rest_framework.request import Request

from chatrooms.core import json
from chatrooms.core.schemas import parse
from chatrooms.core.web.idempotency.answers import once
from chatrooms.core.web.idempotency.keys import key_of
from chatrooms.core.web.rest.responses import respond

Method = Callable[..., Any]


@dataclass(frozen=True)
class Operation:
    """What one method of a view takes and gives."""

    body: type[BaseModel] | None
    query: type[BaseModel] | None
    form: type[BaseModel] | None
    url_parameters: tuple[str, ...]
    responses: Mapping[int, Any]
    media_types: tuple[str, ...]
    headers: Mapping[str, str]
    documented_body: Any
    writes: bool
    takes_key: bool
    """The method is handed the idempotency key, for the run that it makes."""

    def arguments(self, request: Request, url_values: Mapping[str, Any]) -> dict[str, Any]:
        arguments = {name: url_values[name] for name in self.url_parameters}
        for value in arguments.values():
            if isinstance(value, str):
                json.check_text(value)
        if self.takes_key:
            arguments["idempotency_key"] = key_of(request)
        if self.body:
            arguments["body"] = parse(self.body, request.data)
        if self.query:
            known = {field.alias or name for name, field in self.query.model_fields.items()}
            given = {name: value for name, value in request.query_params.items() if name in known}
            arguments["query"] = _parse_text_fields(self.query, given)
        if self.form:
            arguments["form"] = _parse_text_fields(self.form, request.POST.dict())
        return arguments


def _parse_text_fields(shape: type[BaseModel], fields: Mapping[str, Any]) -> BaseModel:
    for value in fields.values():
        json.check_text(value)
    return parse(shape, fields)


def _answer_once(view: Any, answer: Callable[[], Any]) -> HttpResponse:
    def as_text() -> str:
        response = view.finalize_response(view.request, answer())
        return json.dumps([response.status_code, dict(response.headers), response.text]).decode()

    status, headers, text = json.loads(once(view, as_text))
    return HttpResponse(text, status=status, headers=headers)


def operation(
    returns: Any = None,
    *,
    status: int | None = None,
    also: Mapping[int, Any] | None = None,
    media_type: str | tuple[str, ...] = "application/json",
    headers: Mapping[str, str] | None = None,
    documented_body: Any = None,
    writes: bool = True,
) -> Callable[[Method], Method]:
    """Make a view's method a REST operation that answers `status` with a body of the type `returns`.

    The method names what it needs: `body` (JSON), `query`, `form` (the text fields that come with a multipart
    `file`) and any URL parameters. The rest only feeds OpenAPI: `also` has the bodies of other successful statuses,
    `headers` describes request headers, and `documented_body` stands for a body that the service validates itself.

    Every method but GET honours `Idempotency-Key`, unless `writes` is false. One whose write is a single run names
    `idempotency_key`, and the run stores it at no further cost. One that streams calls `once` around its write.
    """
    usual = status or (204 if returns is None and media_type == "application/json" else 200)

    def decorate(method: Method) -> Method:
        hints = get_type_hints(method)
        names = list(inspect.signature(method).parameters)[1:]
        described = Operation(
            body=hints.get("body"),
            query=hints.get("query"),
            form=hints.get("form"),
            url_parameters=tuple(name for name in names if name not in ("body", "query", "form", "idempotency_key")),
            responses={usual: returns, **(also or {})},
            media_types=(media_type,) if isinstance(media_type, str) else media_type,
            headers=headers or {},
            documented_body=documented_body,
            writes=writes and method.__name__ != "get",
            takes_key="idempotency_key" in names,
        )

        def handle(view: Any, request: Request, **url_values: Any) -> HttpResponseBase:
            arguments = described.arguments(request, url_values)

            def answer() -> HttpResponseBase:
                return respond(method(view, **arguments), usual)

            is_preview = getattr(arguments.get("form"), "preview", False)
            if described.writes and not (described.takes_key or is_preview) and key_of(request):
                return _answer_once(view, answer)
            return answer()

        async def handle_async(view: Any, request: Request, **url_values: Any) -> HttpResponseBase:
            return respond(await method(view, **described.arguments(request, url_values)), usual)

        handler = wraps(method)(handle_async if inspect.iscoroutinefunction(method) else handle)
        handler.operation = described  # type: ignore[attr-defined]
        return handler

    return decorate
