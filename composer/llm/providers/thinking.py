"""Thinking that arrives as text, ended by a `</think>` that nothing opened.

Some chat templates write `<think>` themselves. Until the closing tag comes, such thinking looks like the answer.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart

TAG = "</think>"
# After a quote, or in the middle of a sentence, the model is writing about the tag.
_CLOSING = re.compile(rf"""(?:(?<![`'" ])|(?<=[.!?] )){TAG}""")


@dataclass(frozen=True)
class Delta:
    """More of a reply. A retraction withdraws the text so far, which turned out to be thinking."""

    kind: Literal["text", "reasoning", "retraction"]
    text: str = ""


class ThinkingFilter:
    """Sorts one reply's deltas. With `holds`, text waits until it is known to be the answer."""

    def __init__(self, holds: bool) -> None:
        self._holds = holds
        self._pieces: list[str] = []
        self._tail = ""
        self._is_settled = False
        self._awaits_answer = False
        self.found_tag = False

    def feed(self, delta: Delta) -> list[Delta]:
        if delta.kind == "reasoning":
            # The server tells thinking from text itself.
            return [*self.flush(), delta]
        if self._is_settled:
            return self._answer(delta.text)
        self._pieces.append(delta.text)
        recent = self._tail + delta.text
        closing = _CLOSING.search(recent, max(0, len(self._tail) - len(TAG) + 1))
        self._tail = recent[-2 * len(TAG) :]
        if not closing:
            return [] if self._holds else [delta]
        thought = "".join(self._pieces)[: closing.start() - len(recent)]
        shown = [Delta("retraction")] if not self._holds and len(self._pieces) > 1 else []
        self._is_settled = self._awaits_answer = self.found_tag = True
        return [*shown, *([Delta("reasoning", thought)] if thought else []), *self._answer(recent[closing.end() :])]

    def flush(self) -> list[Delta]:
        """No tag is coming, so whatever is held is the answer."""
        held = self._pieces if self._holds and not self._is_settled else []
        self._is_settled = True
        return [Delta("text", piece) for piece in held]

    def _answer(self, text: str) -> list[Delta]:
        if self._awaits_answer:
            text = text.lstrip()
            self._awaits_answer = not text
        return [Delta("text", text)] if text else []


def with_thinking_apart(reply: ModelResponse) -> ModelResponse:
    """For a reply in which the filter found the tag."""
    thought, answer = _CLOSING.split("".join(p.content for p in reply.parts if isinstance(p, TextPart)), maxsplit=1)
    thinking = ThinkingPart(thought, id="content", provider_name=reply.provider_name)
    others = [part for part in reply.parts if not isinstance(part, TextPart)]
    return replace(reply, parts=[thinking, *([TextPart(answer.lstrip())] if answer.strip() else []), *others])
