"""Puts a conversation into the shape that the strictest servers accept."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextPart,
    ThinkingPart,
    ToolReturnPart,
    UserPromptPart,
)

NO_REPLY = "(No reply.)"


def alternating(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """The user and the model take turns, and the model answers a tool's result before the user speaks again.

    Mistral's chat template and Gemini refuse anything else. No text is dropped.
    """
    turns: list[ModelMessage] = []
    for message in messages:
        if isinstance(message, ModelResponse) and not (message.text or message.tool_calls):
            # An empty reply would be left out of the request, and its neighbours would meet.
            message = replace(message, parts=[TextPart(NO_REPLY)])
        previous = turns[-1] if turns else None
        if isinstance(previous, ModelResponse) and isinstance(message, ModelResponse):
            turns[-1] = _joined_replies(previous, message)
        elif not (isinstance(previous, ModelRequest) and isinstance(message, ModelRequest)):
            turns.append(message)
        elif isinstance(previous.parts[-1], ToolReturnPart):
            turns += [ModelResponse([TextPart(NO_REPLY)]), message]
        else:
            turns[-1] = _joined_requests(previous, message)
    return turns


def _joined_replies(first: ModelResponse, second: ModelResponse) -> ModelResponse:
    # Anthropic wants a reply's signed thinking to stay at its start.
    thinking = list(takewhile(lambda part: isinstance(part, ThinkingPart), second.parts))
    return replace(second, parts=[*thinking, TextPart(first.text or NO_REPLY), *second.parts[len(thinking) :]])


def _joined_requests(first: ModelRequest, second: ModelRequest) -> ModelRequest:
    *before, last = first.parts
    opening, *after = second.parts
    if not (isinstance(last, UserPromptPart) and isinstance(opening, UserPromptPart)):
        return replace(second, parts=[*first.parts, *second.parts])
    if isinstance(last.content, str) and isinstance(opening.content, str):
        joined = UserPromptPart(f"{last.content}\n\n{opening.content}")
    else:
        contents = ([part.content] if isinstance(part.content, str) else part.content for part in (last, opening))
        joined = UserPromptPart([item for content in contents for item in content])
    return replace(second, parts=[*before, joined, *after])
