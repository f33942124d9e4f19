"""Chat Completions as servers other than OpenAI's really speak it."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider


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
