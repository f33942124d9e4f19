"""Notices when a server has read only part of a prompt, from the number of tokens that it reports."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic_ai.messages import ModelMessage, ModelResponse, ThinkingPart, ToolCallPart, UserPromptPart

from composer.llm.failures import ContextTooShort

# A smaller count is a placeholder, or leaves out cached tokens. No model's context is that short.
SMALLEST_CONTEXT = 1000
# Tokenizers split at least this finely. The margin allows for the few that join some words.
_PIECE = re.compile(r"[\u3040-\u9fff]{1,4}|[^\W\d_]+|\d+|[^\w\s]{2,}")
_MARGIN = 0.8
_PIECES_SENT = "prompt_pieces"


def checked_for_truncation(messages: Sequence[ModelMessage], reply: ModelResponse) -> ModelResponse:
    """Refuse a reply to a prompt that was cut. The reply keeps its prompt's size, for checking the next one."""
    read = reply.usage.input_tokens
    if read < SMALLEST_CONTEXT:
        return reply
    pieces = _pieces(getattr(messages[-1], "instructions", None) or "") + _pieces(*_texts(messages))
    least = max(int(pieces * _MARGIN), _least_after_earlier_call(messages, reply, pieces))
    if read < least:
        raise ContextTooShort(f"The server read {read:,} tokens of a prompt of at least {least:,}.")
    return replace(reply, metadata={**(reply.metadata or {}), _PIECES_SENT: pieces})


def _least_after_earlier_call(messages: Sequence[ModelMessage], reply: ModelResponse, pieces: int) -> int:
    """A prompt that only adds tool calls and results to an earlier one must count as that much more."""
    if len(messages) < 3 or any(isinstance(part, UserPromptPart) for part in messages[-1].parts):
        return 0
    earlier, added = messages[-2], _pieces(*_texts(messages[-2:]))
    if not isinstance(earlier, ModelResponse) or earlier.model_name != reply.model_name:
        return 0
    only_grew = (earlier.metadata or {}).get(_PIECES_SENT) == pieces - added
    return earlier.usage.input_tokens + int(added * _MARGIN) if only_grew else 0


def _texts(messages: Sequence[ModelMessage]) -> Iterator[str]:
    """Thinking is left out, as many templates leave it out."""
    for part in (part for message in messages for part in message.parts):
        if isinstance(part, ToolCallPart):
            yield part.args_as_json_str()
        elif not isinstance(part, ThinkingPart):
            content = getattr(part, "content", "")
            yield from (item for item in (content if isinstance(content, list) else [content]) if isinstance(item, str))


def _pieces(*texts: str) -> int:
    # A server may turn a JSON escape back into its character.
    return sum(len(_PIECE.findall(re.sub(r"\\(u[0-9a-fA-F]{4}|.)", " ", text))) for text in texts)
