"""Chat Completions carried over Ollama's own API.

Ollama's Chat Completions route runs with the server's default context, often 4,096 tokens, and silently drops the
messages that do not fit. Only `/api/chat` lets a request choose its context and refuse to be cut.
"""

import json
import re
from collections.abc import AsyncIterator
from typing import Any

import httpx2

from composer.llm.failures import ModelFailure
from composer.llm.providers.transport import lines, with_body

Json = dict[str, Any]

ROUTE = "/v1/chat/completions"
FINGERPRINT = re.compile(rb'"system_fingerprint":\s*"fp_ollama"')
# Each change of size reloads the model, so the size only grows for prompts larger than any of the composer's.
USUAL_CONTEXT = 32_768
REPLY_TOKENS = 2048
BYTES_PER_TOKEN = 3

_OPTIONS = {"temperature": "temperature", "max_tokens": "num_predict", "max_completion_tokens": "num_predict"}


def native_request(request: httpx2.Request, context_tokens: int | None) -> httpx2.Request:
    asked = json.loads(request.content)
    names = {call["id"]: call["function"]["name"] for each in asked["messages"] for call in each.get("tool_calls", ())}
    messages = [_message(each, names) for each in asked["messages"]]
    tools = asked.get("tools", [])
    options = {option: asked[key] for key, option in _OPTIONS.items() if key in asked}
    body = {
        "model": asked["model"],
        "messages": messages,
        "tools": tools,
        "options": options | {"num_ctx": context_tokens or _context_for(messages, tools)},
        "truncate": False,
        "shift": False,
    }
    url = request.url.copy_with(path=request.url.path.removesuffix(ROUTE) + "/api/chat")
    headers = {name: value for name, value in request.headers.items() if name != "content-length"}
    return httpx2.Request("POST", url, headers=headers, content=json.dumps(body), extensions=request.extensions)


def _context_for(messages: list[Json], tools: list[Json]) -> int:
    text = json.dumps([tools, *({**message, "images": None} for message in messages)], ensure_ascii=False)
    needed = len(text.encode(errors="replace")) // BYTES_PER_TOKEN + REPLY_TOKENS
    return max(USUAL_CONTEXT, 1 << needed.bit_length())


def _message(message: Json, tool_names: dict[str, str]) -> Json:
    content = message.get("content") or ""
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    native = {
        "role": message["role"],
        "content": "\n\n".join(part["text"] for part in parts if part["type"] == "text"),
    }
    extras = {
        "images": [_media(part) for part in parts if part["type"] != "text"],
        "thinking": message.get("reasoning"),
        "tool_calls": [_call(call) for call in message.get("tool_calls", ())],
        "tool_call_id": message.get("tool_call_id"),
        "tool_name": tool_names.get(message.get("tool_call_id", "")),
    }
    return native | {key: value for key, value in extras.items() if value}


def _media(part: Json) -> str:
    if part["type"] == "input_audio":
        return part["input_audio"]["data"]
    if part["type"] == "image_url" and part["image_url"]["url"].startswith("data:"):
        return part["image_url"]["url"].partition(",")[2]
    raise ModelFailure("Ollama takes images and audio as data, and no links or documents.")


def _call(call: Json) -> Json:
    try:
        arguments = json.loads(call["function"]["arguments"])
    except ValueError:
        arguments = None  # Another model wrote this call, and its result already says that it was malformed.
    function = {"name": call["function"]["name"], "arguments": arguments if isinstance(arguments, dict) else {}}
    return {"id": call["id"], "function": function}


def as_chat_completion(response: httpx2.Response) -> httpx2.Response:
    if not response.is_success:
        return response
    translated = with_body(response, _events(response))
    translated.headers["content-type"] = "text/event-stream"
    return translated


async def _events(response: httpx2.Response) -> AsyncIterator[bytes]:
    calls = 0
    async for line in lines(response):
        if line.strip():
            piece = json.loads(line)
            chunk = {"error": {"message": piece["error"]}} if "error" in piece else _chunk(piece, calls)
            calls += len(piece.get("message", {}).get("tool_calls", ()))
            yield f"data: {json.dumps(chunk)}\n\n".encode()


def _chunk(piece: Json, earlier_calls: int) -> Json:
    message = piece.get("message", {})
    calls = [
        {
            "index": index,
            "id": call.get("id"),
            "type": "function",
            "function": {"name": call["function"]["name"], "arguments": json.dumps(call["function"]["arguments"])},
        }
        for index, call in enumerate(message.get("tool_calls", ()), earlier_calls)
    ]
    delta = {"content": message.get("content"), "reasoning": message.get("thinking"), "tool_calls": calls}
    ending = piece.get("done_reason", "stop") if piece.get("done") else None
    chunk: Json = {"model": piece.get("model"), "choices": [{"index": 0, "delta": delta, "finish_reason": ending}]}
    if ending:
        read, written = piece.get("prompt_eval_count", 0), piece.get("eval_count", 0)
        chunk["usage"] = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return chunk
