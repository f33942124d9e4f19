"""The one way to ask a model: streamed, within a deadline, retried and paid for."""

import asyncio
import logging
import uuid
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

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

from chatrooms.core.errors.exceptions import OUTAGES
from chatrooms.core.json import UNSTORABLE
from chatrooms.core.storage.database import in_database
from composer.llm.calls.endings import require_finished
from composer.llm.calls.errors import as_failure, pause_after
from composer.llm.calls.history import alternating
from composer.llm.calls.media import media_failure
from composer.llm.calls.truncation import checked_for_truncation
from composer.llm.catalog import ModelChoice, remember_thinking
from composer.llm.failures import ModelFailure, ModelTooSlow
from composer.llm.models import Provider
from composer.llm.providers.clients import clients
from composer.llm.providers.thinking import Delta, ThinkingFilter, with_thinking_apart
from composer.llm.quotas import Payer, check_quota, record_usage

logger = logging.getLogger(__name__)

MAX_REPLY_CHARACTERS = 2_000_000
MAX_REPLY_PARTS = 500
BYTES_PER_TOKEN = 4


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
    timeout: float | None = None,
) -> ModelResponse:
    """Get one whole reply, whose tool calls the caller runs. Only the operator's test has no payer."""
    if payer:
        await in_database(check_quota, payer, category)
    timeout = timeout or choice.reply_seconds
    deadline = asyncio.timeout(timeout)
    # In strict mode a model must give every optional input, and some servers refuse the flag.
    tools = [replace(tool, strict=False) for tool in tools]
    request = _Request(choice, alternating(messages), tools, settings or {}, on_delta)
    try:
        async with deadline:
            response = await request.send(await clients().model_for(choice), deadline)
    except _ListenerFailed as failed:
        raise failed.error from None
    except Exception as error:
        failure = media_failure(error, messages) or as_failure(error)
        if deadline.expired():
            failure = ModelTooSlow(f"No complete reply in {timeout:g} s.")
        cause = str(failure).replace(choice.api_key, "<REDACTED>") if choice.api_key else str(failure)
        raise type(failure)(f"{choice.name}: {_storable(cause[:1000])} {failure.advice}".strip()) from None
    finally:
        if payer:
            for received in request.received:
                await _charge(payer, category, request, received)
    return _tidied(response, messages)


class _ListenerFailed(Exception):
    """Carries the caller's own error past the handling of the model's."""

    def __init__(self, error: Exception) -> None:
        self.error = error


@dataclass
class _Request:
    choice: ModelChoice
    messages: Sequence[ModelMessage]
    tools: Sequence[ToolDefinition]
    settings: ModelSettings
    on_delta: OnDelta | None
    received: list[ModelResponse] = field(default_factory=list)
    has_shown_text: bool = False

    async def send(self, model: Model, deadline: asyncio.Timeout) -> ModelResponse:
        attempt = 0
        while True:
            try:
                return await self._stream(model)
            except exceptions.ModelAPIError as error:
                pause = None if media_failure(error, self.messages) else pause_after(error, attempt)
                left = (deadline.when() or 0) - asyncio.get_running_loop().time()
                # Text that the caller has already shown to someone cannot be taken back.
                if pause is None or pause >= left or self.has_shown_text:
                    raise
            await asyncio.sleep(pause)
            attempt += 1

    async def _stream(self, model: Model) -> ModelResponse:
        is_chat = self.choice.provider == Provider.OPENAI and self.choice.base_url is not None
        thinking = ThinkingFilter(holds=self.choice.thinks_in_text is not False)
        if not is_chat:
            thinking.flush()
        async with model_request_stream(
            model,
            self.messages,
            model_settings={**self.settings, "max_retries": 0},
            model_request_parameters=ModelRequestParameters(function_tools=list(self.tools)),
        ) as stream:
            try:
                async for event in _within_limits(stream):
                    if delta := _delta(event):
                        await self._pass_on(thinking.feed(delta))
            finally:
                self.received.append(reply := stream.get())
        if is_chat and self.prompt_tokens() > (self.choice.context_tokens or 0):
            reply = checked_for_truncation(self.messages, reply)
        require_finished(reply)
        await self._pass_on(thinking.flush())
        if is_chat and reply.text and self.choice.thinks_in_text not in (True, thinking.found_tag):
            with suppress(*OUTAGES):
                await in_database(remember_thinking, self.choice, thinking.found_tag)
        return with_thinking_apart(reply) if thinking.found_tag else reply

    def prompt_tokens(self) -> int:
        """An estimate."""
        parts = [part for message in self.messages for part in message.parts]
        instructions = getattr(self.messages[-1], "instructions", None)
        return _estimate([instructions, *(tool.parameters_json_schema for tool in self.tools), *parts])

    async def _pass_on(self, deltas: list[Delta]) -> None:
        if self.on_delta is None:
            return
        for delta in deltas:
            self.has_shown_text |= delta.kind == "text"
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
                call_id = uuid.uuid4().hex[:9]  # Mistral takes no other length.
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
    input_tokens = reply.usage.input_tokens or request.prompt_tokens()
    output_tokens = reply.usage.output_tokens or _estimate(reply.parts)
    try:
        await asyncio.shield(in_database(record_usage, payer, category, input_tokens, output_tokens))
    except OUTAGES as error:
        logger.warning("Could not record %d tokens: %s", input_tokens + output_tokens, type(error).__name__)


def _estimate(parts: Sequence[object]) -> int:
    contents = (getattr(part, "content", getattr(part, "args", part)) for part in parts)
    size = sum(len(str(content).encode(errors="replace")) for content in contents if content)
    return -(-size // BYTES_PER_TOKEN)
