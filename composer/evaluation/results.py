"""What is measured of each case, and the sums that are printed."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any
from uuid import UUID

from django.db.models import Sum

from chatrooms.core.schemas import Shape
from composer.llm.models import Usage

REASON_CHARACTERS = 300
_PLURALS = {
    "do": "things to do",
    "build": "things to build",
    "follow-up": "of those, with follow-ups",
    "decline": "of those, with a request to decline",
}


class Result(Shape):
    """Calls, tokens and seconds are up to the card, or to the last reply where there is none."""

    id: str
    group: str
    kind: str
    passed: bool = False
    reason: str = ""
    reached_card: bool = False
    has_follow_ups: bool = False
    has_refusal: bool = False
    model_calls: int = 0
    calls_per_request: list[int] = []
    """In a conversation, for each request that got an answer or a card."""
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0
    transcript: list[Any] = []
    made: Any = None

    def measure(self, room_id: UUID, started: float) -> None:
        self.seconds = round(time.monotonic() - started, 2)
        usage = Usage.objects.filter(scope="chatroom", scope_id=room_id)
        sums = usage.aggregate(**_TOTALS)
        self.model_calls, self.input_tokens, self.output_tokens = sums["calls"], sums["read"], sums["written"]

    def line(self) -> str:
        cost = f"calls {self.model_calls}, tokens {self.input_tokens:,} + {self.output_tokens:,}, {self.seconds:.1f} s"
        reason = f"\n      {self.reason[:REASON_CHARACTERS]}" if self.reason else ""
        return f"{'pass' if self.passed else 'FAIL'}  {self.id}: {cost}{reason}"


@dataclass(frozen=True)
class Job:
    result: Result
    evaluate: Callable[[Result], None]
    """Fills in the result, and raises `Failed` if the model's work is wrong."""


_TOTALS = {
    "calls": Sum("requests", default=0),
    "read": Sum("input_tokens", default=0),
    "written": Sum("output_tokens", default=0),
}


class Summary(Shape):
    group: str
    kind: str
    cases: int
    passed: int
    cards: int
    median_model_calls: float | None
    median_tokens: float | None
    median_seconds: float | None

    def line(self) -> str:
        kinds = _PLURALS.get(self.kind, f"{self.kind}s")
        goal = "the card" if self.kind in ("command", "workflow") else "an answer or card"
        score = f"{self.group}, {kinds}: {self.passed} of {self.cases} right ({self.passed / self.cases:.0%})."
        if not self.cards:
            return score
        return (
            f"{score} Median to {goal}: calls {self.median_model_calls:g}, "
            f"tokens {self.median_tokens:,.0f}, {self.median_seconds:.1f} s."
        )


class Report(Shape):
    model: str
    summaries: list[Summary] = []
    results: list[Result] = []


def summarise(results: Sequence[Result]) -> Iterator[Summary]:
    groups: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in results:
        groups[result.group, result.kind].append(result)
        for kind, applies in ("follow-up", result.has_follow_ups), ("decline", result.has_refusal):
            if applies:
                groups[result.group, kind].append(result)
    for group, kind in sorted(groups, key=lambda key: (key[0], key[1] in ("follow-up", "decline"), key[1])):
        members = groups[group, kind]
        cards = [result for result in members if result.reached_card]
        yield Summary(
            group=group,
            kind=kind,
            cases=len(members),
            passed=sum(result.passed for result in members),
            cards=len(cards),
            median_model_calls=_median(
                [calls for card in cards for calls in card.calls_per_request or [card.model_calls]]
            ),
            median_tokens=_median([card.input_tokens + card.output_tokens for card in cards]),
            median_seconds=_median([card.seconds for card in cards]),
        )


def _median(figures: list[float]) -> float | None:
    return median(figures) if figures else None
