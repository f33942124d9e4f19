"""Folding cards, so that however much happens between two messages, it takes a few lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from chatrooms.tables.reads.reader import Reader
from chatrooms.timeline.cards.sources import SOURCES, Card, Moment, Span

MOST_COUNTED = 20
MOST_LINES = 4
"""Of each kind, between two messages."""
_SMALLEST_BURST = 3
_PAUSE = timedelta(minutes=10)


@dataclass(frozen=True)
class Burst:
    cards: Sequence[Card]
    """Newest first."""
    span: Span
    has_more: bool

    @property
    def kind(self) -> str:
        return self.cards[0].kind

    @property
    def at(self) -> datetime:
        return self.cards[0].at


def cards_between(reader: Reader, moments: Sequence[Moment]) -> list[list[Card | Burst]]:
    """What happened between each moment and the next. Moments and lines are newest first."""
    gaps: list[list[Card | Burst]] = [[] for _moment in moments[1:]]
    for source in SOURCES.values() if gaps else ():
        spans = [Span(low, high) for high, low in pairwise(map(source.position, moments))]
        for lines, span, cards in zip(gaps, spans, source.newest(reader, spans, MOST_COUNTED + 1), strict=True):
            lines += fold(cards, span)
    return [sorted(lines, key=lambda line: line.at, reverse=True) for lines in gaps]


def fold(cards: Sequence[Card], span: Span) -> list[Card | Burst]:
    """A person's repeats of one thing are a burst, and so is all that the last line has to hold."""
    has_more, cards = len(cards) > MOST_COUNTED, cards[:MOST_COUNTED]
    lines: list[Card | Burst] = []
    while cards:
        size = _repeats(cards)
        size = len(cards) if len(lines) == MOST_LINES - 1 else size if size >= _SMALLEST_BURST else 1
        taken, cards = cards[:size], cards[size:]
        goes_on = has_more and not cards
        held = Span(span.low if goes_on else taken[-1].position - 1, taken[0].position + 1)
        lines.append(Burst(taken, held, goes_on) if size > 1 or goes_on else taken[0])
    return lines


def _repeats(cards: Sequence[Card]) -> int:
    for count, (later, card) in enumerate(pairwise(cards), 1):
        if (card.user_id, card.topic) != (later.user_id, later.topic) or later.at - card.at > _PAUSE:
            return count
    return len(cards)
