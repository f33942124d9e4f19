"""The part of a conversation that the model reads."""

from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)

from composer import limits
from composer.threads.checkpoints import Entry, in_transcript

_INTERRUPTED = '{"error":"interrupted","message":"The turn ended before this call had a result."}'
_BYTES_PER_TOKEN = 3
_TOOLS_AND_REPLY_BYTES = 12_000
_LEAST_BYTES = 8000
# Thinking and its signature can be of any size, and providers leave most of it out of the context.
_MOST_FOR_THINKING = 2000


def entry_for(reply: ModelResponse) -> Entry:
    text = "".join(part.content for part in reply.parts if isinstance(part, TextPart)).strip()
    return Entry(role="assistant", text=text, reply=ModelMessagesTypeAdapter.dump_json([reply]).decode())


def model_messages(entries: list[Entry], instructions: str) -> list[ModelMessage]:
    """Results are made from the calls, so each call has exactly one however its turn ended."""
    messages: list[ModelMessage] = []
    follows_call = False
    for entry in entries:
        if not entry.in_context:
            continue
        if entry.reply:
            messages += _with_results(entry.reply, entry.results)
        elif entry.role == "assistant":
            messages.append(ModelResponse([TextPart(entry.text)]))
        elif not (entry.is_reason and follows_call):
            messages.append(ModelRequest([UserPromptPart(entry.note or entry.text)]))
        follows_call = entry.reply is not None
    last = messages[-1]
    assert isinstance(last, ModelRequest)
    last.instructions = instructions
    return messages


def read_reply(stored_reply: str) -> ModelResponse:
    (reply,) = ModelMessagesTypeAdapter.validate_json(stored_reply)
    assert isinstance(reply, ModelResponse)
    return reply


def _with_results(stored_reply: str, results: dict[str, str]) -> list[ModelMessage]:
    reply = read_reply(stored_reply)
    returns = [
        ToolReturnPart(call.tool_name, results.get(call.tool_call_id, _INTERRUPTED), call.tool_call_id)
        for call in reply.tool_calls
    ]
    return [reply, ModelRequest(returns)] if returns else [reply]


def budget(context_tokens: int | None, instructions: str) -> int:
    """The bytes of conversation that fit a model's context beside the instructions, the tools and a reply."""
    if context_tokens is None:
        return limits.CONVERSATION_BYTES
    left = context_tokens * _BYTES_PER_TOKEN - len(instructions.encode()) - _TOOLS_AND_REPLY_BYTES
    return max(_LEAST_BYTES, min(left, limits.CONVERSATION_BYTES))


def trim(entries: list[Entry], most_bytes: int = limits.CONVERSATION_BYTES) -> bool:
    """Keep only what the model or the transcript will show again. Returns whether the model's part was cut."""
    was_cut = _shorten(entries, most_bytes)
    shown = set(map(id, in_transcript(entries)))
    entries[:] = [entry for entry in entries if entry.in_context or id(entry) in shown]
    return was_cut


def _shorten(entries: list[Entry], most_bytes: int) -> bool:
    """Past its budget, halve the conversation: old tool calls go first, then old messages.

    Cutting seldom and deep lets a provider's cache serve the calls in between.
    """
    window = [entry for entry in entries if entry.in_context]
    excess = sum(map(_size, window)) - most_bytes
    if excess <= 0:
        return False
    excess += most_bytes // 2
    for entry in window[:-1]:
        if excess > 0 and entry.reply:
            excess -= _size(entry)
            entry.reply, entry.results, entry.in_context = None, {}, bool(entry.text)
            excess += _size(entry) if entry.text else 0
    if window[-1].reply:
        # The latest call cannot go yet, and is no reason to forget what the user asked for.
        excess -= _size(window[-1])
    latest_request = max(index for index, entry in enumerate(window) if entry.role == "user")
    for entry in window[:latest_request]:
        # Providers want a conversation to start with the user.
        if excess <= 0 and entry.role == "user":
            break
        excess -= _size(entry) if entry.in_context else 0
        entry.in_context = False
    return True


def _size(entry: Entry) -> int:
    framing = 20
    size = framing + sum(len(text.encode()) for text in [entry.text, entry.note, *entry.results.values()])
    if entry.reply is None:
        return size
    calls = sum(len(call.args_as_json_str().encode()) for call in read_reply(entry.reply).tool_calls)
    return size + calls + min(len(entry.reply) - calls, _MOST_FOR_THINKING)
