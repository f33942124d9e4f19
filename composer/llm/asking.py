"""The one way to ask a model: streamed, within a deadline, retried and paid for."""

import asyncio
import logging
import random
import uuid
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    ModelResponsePart,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
    ToolCallPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from chatrooms.core.database import in_database
from chatrooms.core.failures import OUTAGES
from chatrooms.core.json import UNSTORABLE
from composer.llm.catalog import ModelChoice
from composer.llm.failures import ModelFailure
from composer.llm.providers import clients
from composer.llm.quotas import Payer, check_quota, record_usage

logger = logging.getLogger(__name__)

ATTEMPTS = 3
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30
MAX_REPLY_CHARACTERS = 2_000_000
MAX_REPLY_PARTS = 500
BYTES_PER_TOKEN = 4


@dataclass(frozen=True)
class Delta:
    kind: Literal["text", "reasoning"]
    text: str


OnDelta = Callable[[Delta], Awaitable[None]]


async def ask_model(
    choice: ModelChoice,
    messages: Sequence[ModelMessage],
    *,
    payer: Payer | None,
    category: str = "",
    tools: Sequence[ToolDefinition] = (),
    settings: ModelSettings | None = None,
    on_delta: OnDelta | None = None,
    timeout: float = 300.0,
) -> ModelResponse:
    """Get one reply, whose tool calls the caller runs. Only the operator's test has no payer."""
    if payer:
        await in_database(check_quota, payer, category)
    request = _Request(messages, tools, settings or {}, on_delta)
    deadline = asyncio.timeout(timeout)
    try:
        async with deadline:
            response = await request.send(await clients().model_for(choice))
    except _ListenerFailed as failed:
        raise failed.error from None
    except Exception as error:
        cause = f"No complete reply in {timeout:g} s" if deadline.expired() else _describe(error)
        if choice.api_key:
            cause = cause.replace(choice.api_key, "<REDACTED>")
        raise ModelFailure(f"{choice.name}: {_storable(cause[:1000])}") from None
    finally:
        if payer and request.received:
            await _charge(payer, category, request, request.received)
    return _tidied(response, messages)


class _ListenerFailed(Exception):
    """Carries the caller's own error past the handling of the model's."""

    def __init__(self, error: Exception) -> None:
        self.error = error


@dataclass
class _Request:
    messages: Sequence[ModelMessage]
    tools: Sequence[ToolDefinition]
    settings: ModelSettings
    on_delta: OnDelta | None
    received: ModelResponse | None = None
    has_passed_on: bool = False

    async def send(self, model: Model) -> ModelResponse:
        for attempt in range(ATTEMPTS - 1):
            try:
                return await self._stream(model)
            except exceptions.ModelAPIError as error:
                # What the caller has already shown to someone cannot be taken back.
                if not _is_passing(error) or self.has_passed_on:
                    raise
                backoff = FIRST_PAUSE_SECONDS * 2**attempt * random.uniform(0.5, 1)
                await asyncio.sleep(min(error.retry_after or backoff, LONGEST_PAUSE_SECONDS))
        return await self._stream(model)

    async def _stream(self, model: Model) -> ModelResponse:
        async with model_request_stream(
            model,
            self.messages,
            model_settings={**self.settings, "max_retries": 0},
            model_request_parameters=ModelRequestParameters(function_tools=list(self.tools)),
        ) as stream:
            try:
                async for event in _within_limits(stream):
                    if delta := _delta(event):
                        await self._pass_on(delta)
            finally:
                self.received = stream.get()
        # A connection that closes in good order before the reply's end is no error to the library.
        if self.received.state == "incomplete":
            raise exceptions.ModelConnectionError(model.model_name, "The reply was cut off.", phase="read")
        return self.received

    async def _pass_on(self, delta: Delta) -> None:
        if self.on_delta:
            self.has_passed_on = True
            try:
                await self.on_delta(delta)
            except Exception as error:
                raise _ListenerFailed(error) from None


async def _within_limits(events: AsyncIterable[ModelResponseStreamEvent]) -> AsyncIterator[ModelResponseStreamEvent]:
    """A model that repeats itself can do so in text, in a call's arguments or in the number of its calls."""
    characters = 0
    async for event in events:
        if isinstance(event, PartStartEvent | PartDeltaEvent):
            characters += len(str(_content(event) or ""))
            if characters > MAX_REPLY_CHARACTERS or event.index >= MAX_REPLY_PARTS:
                raise ModelFailure(f"The reply is over {MAX_REPLY_CHARACTERS:,} characters or {MAX_REPLY_PARTS} parts")
        yield event


def _content(event: PartStartEvent | PartDeltaEvent) -> object:
    if isinstance(event, PartStartEvent):
        return getattr(event.part, "content", None) or getattr(event.part, "args", None)
    return getattr(event.delta, "content_delta", None) or getattr(event.delta, "args_delta", None)


def _is_passing(error: exceptions.ModelAPIError) -> bool:
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return False
    if isinstance(error, exceptions.ModelHTTPError):
        return error.status_code in (408, 409, 429) or error.status_code >= 500
    return not isinstance(error, exceptions.ModelRequestRejectedError)


def _describe(error: Exception) -> str:
    if isinstance(error, exceptions.ModelHTTPError):
        return f"HTTP {error.status_code}: {error.body}"
    return f"{type(error).__name__}: {error}"


def _delta(event: ModelResponseStreamEvent) -> Delta | None:
    match event:
        case PartStartEvent(part=TextPart(content=text)) | PartDeltaEvent(delta=TextPartDelta(content_delta=text)) if (
            text
        ):
            return Delta("text", _storable(text))
        case (
            PartStartEvent(part=ThinkingPart(content=thought))
            | PartDeltaEvent(delta=ThinkingPartDelta(content_delta=thought))
        ) if thought:
            return Delta("reasoning", _storable(thought))
    return None


def _storable(text: str) -> str:
    """PostgreSQL stores neither NUL nor half of a surrogate pair."""
    return UNSTORABLE.sub("\ufffd", text)


def _tidied(response: ModelResponse, history: Sequence[ModelMessage]) -> ModelResponse:
    """The reply with storable text, and with calls that have arguments and ids of their own."""
    earlier = (part for message in history for part in message.parts)
    used_ids = {part.tool_call_id for part in earlier if isinstance(part, ToolCallPart)}
    parts: list[ModelResponsePart] = []
    for part in response.parts:
        if isinstance(part, ToolCallPart):
            call_id = part.tool_call_id
            if not call_id or call_id in used_ids:
                call_id = f"call_{uuid.uuid4().hex[:24]}"
            used_ids.add(call_id)
            arguments = _storable(part.args).strip() if isinstance(part.args, str) else part.args
            changes: dict[str, Any] = {"tool_call_id": call_id, "args": arguments or {}}
            parts.append(replace(part, **changes))
        elif isinstance(part, TextPart | ThinkingPart):
            parts.append(replace(part, content=_storable(part.content)))
        else:
            parts.append(part)
    return replace(response, parts=parts)


async def _charge(payer: Payer, category: str, request: _Request, reply: ModelResponse) -> None:
    """Count the tokens. Where the server gave no figure, an estimate keeps quotas in force."""
    sent = [part for message in request.messages for part in message.parts]
    instructions = getattr(request.messages[-1], "instructions", None)
    schemas = [tool.parameters_json_schema for tool in request.tools]
    input_tokens = reply.usage.input_tokens or _estimate([instructions, *schemas, *sent])
    output_tokens = reply.usage.output_tokens or _estimate(reply.parts)
    try:
        await asyncio.shield(in_database(record_usage, payer, category, input_tokens, output_tokens))
    except OUTAGES as error:
        logger.warning("Could not record %d tokens: %s", input_tokens + output_tokens, type(error).__name__)


def _estimate(parts: Sequence[object]) -> int:
    contents = (getattr(part, "content", getattr(part, "args", part)) for part in parts)
    size = sum(len(str(content).encode(errors="replace")) for content in contents if content)
    return -(-size // BYTES_PER_TOKEN)
