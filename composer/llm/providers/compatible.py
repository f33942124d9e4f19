"""Chat Completions as servers other than OpenAI's really speak it."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDelta, ChoiceDeltaToolCall
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse

from composer.llm.catalog import OLLAMA_PORT, ModelChoice
from composer.llm.providers import ollama
from composer.llm.providers.transport import Pooled, lines, with_body

REASONING_DETAILS = "reasoning_details"

_END_OF_REPLY = re.compile(rb'"finish_reason"\s*:\s*"\w|data:\s*\[DONE\]\s*$')
_NO_SUCH_ROUTE = (401, 403, 404, 405)


class CompatibleTransport(Pooled):
    """Notices a stream that was cut off, and takes an Ollama server's requests to its own API.

    Ollama is known by its port, or by the first line that it answers. A proxy may offer Chat Completions alone.
    """

    def __init__(self, pool: httpx2.AsyncClient, choice: ModelChoice) -> None:
        super().__init__(pool)
        url = urlsplit(choice.base_url or "")
        self._context_tokens = choice.context_tokens
        self._may_be_ollama = not choice.api and url.path.rstrip("/").endswith("/v1")
        self._is_ollama = self._may_be_ollama and url.port == OLLAMA_PORT

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        tries_native = self._is_ollama
        if tries_native:
            response = await super().handle_async_request(ollama.native_request(request, self._context_tokens))
            if response.status_code not in _NO_SUCH_ROUTE:
                return _whole(ollama.as_chat_completion(response))
            await response.aclose()
        response = await super().handle_async_request(request)
        if response.is_success and tries_native:
            self._is_ollama = self._may_be_ollama = False
        if not (response.is_success and self._may_be_ollama):
            return _whole(response)
        body = lines(response)
        first = await anext(body, b"")
        if not ollama.FINGERPRINT.search(first):
            return with_body(response, _until_end_of_reply(body, first))
        await response.aclose()
        self._is_ollama = True
        return await self.handle_async_request(request)


def _whole(response: httpx2.Response) -> httpx2.Response:
    return with_body(response, _until_end_of_reply(lines(response))) if response.is_success else response


async def _until_end_of_reply(body: AsyncIterator[bytes], first: bytes = b"") -> AsyncIterator[bytes]:
    """Servers leave out `[DONE]` or the finish reason, but a stream with neither was cut off."""
    has_ended = bool(_END_OF_REPLY.search(first))
    yield first
    async for line in body:
        has_ended = has_ended or bool(_END_OF_REPLY.search(line))
        yield line
    if not has_ended:
        raise httpx2.RemoteProtocolError("The reply was cut off.")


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


def add_reasoning_detail(details: list[dict[str, Any]], piece: dict[str, Any]) -> None:
    """Text and summaries are streamed in pieces, with any signature in the last. Encrypted details come whole."""
    text = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
    last = details[-1] if details else {}
    if text and not last.get("signature") and all(last.get(key) == piece.get(key) for key in ("type", "index")):
        joined = (last.get(text) or "") + (piece.get(text) or "")
        last |= {key: value for key, value in piece.items() if value} | {text: joined}
    else:
        details.append(dict(piece))


class CompatibleStream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        numbering = CallNumbering()
        details: list[dict[str, Any]] = []
        async for chunk in super().validate_chunks():
            for choice in chunk.choices or ():
                for piece in (choice.delta and choice.delta.tool_calls) or ():
                    numbering.renumber(piece)
                for detail in getattr(choice.delta, REASONING_DETAILS, None) or ():
                    add_reasoning_detail(details, detail)
                # The library reads no finish reason from a choice without a delta.
                choice.delta = choice.delta or ChoiceDelta()
            yield chunk
        if details:
            self.provider_details = {**(self.provider_details or {}), REASONING_DETAILS: details}


class CompatibleModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return CompatibleStream

    def _map_model_response(self, message: ModelResponse) -> Any:
        """Gateways want a reply's reasoning details back. The library documents this hook, despite its name."""
        mapped: Any = super()._map_model_response(message)
        details = (message.provider_details or {}).get(REASONING_DETAILS)
        if mapped and details and message.provider_url == self.base_url:
            mapped[REASONING_DETAILS] = details
        return mapped
