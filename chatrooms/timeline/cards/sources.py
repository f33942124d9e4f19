"""The kinds of card. A higher layer adds its own with `register`, in its app's `ready()`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from chatrooms.tables.reads.reader import Reader


class Moment(NamedTuple):
    """A place in the conversation, by the number that runs draw and by the clock."""

    number: int
    microseconds: int

    @classmethod
    def of(cls, number: int, at: datetime) -> "Moment":
        return cls(number, microseconds_of(at))


BEGINNING = Moment(0, 0)
END = Moment(2**62, 2**57)


class Span(NamedTuple):
    """The positions above `low` and below `high`."""

    low: int
    high: int


@dataclass(frozen=True)
class Card:
    """It holds only what its reader may know."""

    kind: str
    id: UUID
    position: int
    """Orders the cards of one kind."""
    at: datetime
    user_id: UUID | None
    title: str
    status: str
    facts: dict[str, Any]
    """The values for the card's template."""
    topic: str = ""
    """One person's cards on one topic can fold into a burst."""


@dataclass(frozen=True)
class Source:
    kind: str
    icon: str
    template: str
    position: Callable[[Moment], int]
    newest: Callable[[Reader, Sequence[Span], int], list[list[Card]]]
    """For each span, at most so many of the newest cards that the reader may see, newest first."""
    counted: Callable[[int], str]
    """Such as "{count} runs", in the form for that many."""


SOURCES: dict[str, Source] = {}


def register(*sources: Source) -> None:
    SOURCES.update({source.kind: source for source in sources})


def microseconds_of(at: datetime) -> int:
    return round(at.timestamp() * 1_000_000)
