"""A conversation as the blocks that the page shows. The page keeps each block for as long as its key stays the same."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from chatrooms.core import json
from composer.pages.items import Placed, item_context, items_of
from composer.pages.labels import cause_of
from composer.threads.items import Card, Failure
from composer.transcript import Transcript

DRAWN_AT_ONCE = 3
"""Answers and cards read the room, so earlier ones are fetched as they scroll into view."""


@dataclass
class Block:
    kind: str
    key: str = ""
    text: str = ""
    retry: str = ""
    """The message to send again after a failure."""
    placed: Placed | None = None
    shown: dict[str, Any] = field(default_factory=dict)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value)).hexdigest()[:12]


class Blocks:
    def __init__(self, thread: Transcript) -> None:
        self.thread = thread
        self.blocks = list(self._read())
        last = self.blocks[-1] if self.blocks else None
        if last and last.kind == "failure" and not thread.running and not self._failure.of_decision:
            last.retry = next((block.text for block in reversed(self.blocks) if block.kind == "user"), "")
        seen: Counter[str] = Counter()
        for block in self.blocks:
            digest = _digest([block.kind, block.text, block.retry, block.placed and block.placed.version])
            seen[digest] += 1
            block.key = f"{digest}-{seen[digest]}"

    def _read(self) -> Iterator[Block]:
        placed = {id(each.item): each for each in items_of(self.thread)}
        for entry in self.thread.entries:
            if entry.text:
                yield Block(entry.role, text=entry.text)
            for item in entry.items:
                if isinstance(item, Failure):
                    self._failure = item
                    yield Block("failure", text=cause_of(item))
                else:
                    yield Block("item", placed=placed[id(item)])

    @property
    def state(self) -> str:
        """Changes whenever the conversation on screen should."""
        running = self.thread.running
        return _digest([[block.key for block in self.blocks], running and running.turn_id])

    def context(self, already_shown: Collection[str] = ()) -> dict[str, Any]:
        items = [(block, block.placed) for block in self.blocks if block.placed]
        for from_end, (block, placed) in enumerate(reversed(items)):
            waits = isinstance(placed.item, Card) and placed.item.state == "waiting"
            if (waits or from_end < DRAWN_AT_ONCE) and block.key not in already_shown:
                block.shown = item_context(self.thread, placed)
        return {"blocks": self.blocks, "state": self.state, "running": self.thread.running}
