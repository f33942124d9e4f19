"""Chat Completions as servers other than OpenAI's really speak it."""

import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall
from pydantic_ai.exceptions import ModelConnectionError
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider

_FINISH_REASON = re.compile(r'"finish_reason"\s*:\s*"\w')


@dataclass
class _Call:
    index: int | None
    id: str | None
    name: str | None


class CallNumbering:
    """Tells streamed tool calls apart when `index` is missing, or the same for all of them."""

    def __init__(self) -> None:
        self._calls: list[_Call] = []

    def renumber(self, piece: ChoiceDeltaToolCall) -> None:
        name = piece.function.name if piece.function else None
        number = self._continued(piece, name)
        if number is None:
            number = len(self._calls)
            self._calls.append(_Call(piece.index, piece.id, name))
        elif piece.function and name == self._calls[number].name:
            # A name that is sent again would otherwise be appended to itself.
            piece.function.name = None
        piece.index = number

    def _continued(self, piece: ChoiceDeltaToolCall, name: str | None) -> int | None:
        """The earlier call that this piece belongs to, if any."""
        same_index = [n for n, call in enumerate(self._calls) if piece.index in (None, call.index)]
        same_id = [n for n in same_index if piece.id and piece.id == self._calls[n].id]
        if same_id:
            return same_id[-1]
        starts_a_call = name and (piece.id or piece.index is None)
        return same_index[-1] if same_index and not starts_a_call else None


class CompatibleStream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        numbering = CallNumbering()
        async for chunk in super().validate_chunks():
            for choice in chunk.choices or ():
                for piece in (choice.delta and choice.delta.tool_calls) or ():
                    numbering.renumber(piece)
            yield chunk


class CompatibleModel(OpenAIChatModel):
    def __init__(self, model: str, provider: OpenAIProvider) -> None:
        profile = OpenAIModelProfile(
            openai_chat_supports_max_completion_tokens=False,
            # Usage is a running total wherever it is sent more than once.
            openai_chat_streaming_repeats_usage_totals=True,
        )
        super().__init__(model, provider=provider, profile=profile)

    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return CompatibleStream

    async def _process_streamed_response(self, response: Any, *args: Any, **kwargs: Any) -> OpenAIStreamedResponse:
        """Servers leave out `[DONE]` or the finish reason, but a stream with neither was cut off."""
        read_events = response._iter_events

        async def events_of_a_whole_reply() -> AsyncIterator[Any]:
            finished = False
            async with aclosing(read_events()) as events:
                async for event in events:
                    finished = finished or bool(_FINISH_REASON.search(event.data))
                    # The SDK stops asking for more at `[DONE]`, and has no public way to say that it came.
                    yield event
            if not finished:
                raise ModelConnectionError(self.model_name, "The reply was cut off.", phase="read")

        response._iter_events = events_of_a_whole_reply
        return await super()._process_streamed_response(response, *args, **kwargs)
