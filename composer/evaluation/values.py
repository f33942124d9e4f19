"""Whether a value that a run produced is the one that a case expects."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any, TypeVar

ANYTHING = "$any"
NOW = "$now"
NOW_LASTS = timedelta(minutes=30)

# A leading zero makes it a code, such as a phone number.
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z-]*")
_DAY = re.compile(r"\$today([+-]\d+)?")

Wanted = TypeVar("Wanted")
Found = TypeVar("Found")


@dataclass(frozen=True)
class Link:
    id: int | str
    names: tuple[str, ...] = field(compare=False)

    def __repr__(self) -> str:
        return self.names[0]


def as_json(value: Any, people: dict[str, str]) -> Any:
    """A case's value as a client would send it."""
    match value:
        case dict():
            return {key: as_json(item, people) for key, item in value.items()}
        case list():
            return [as_json(item, people) for item in value]
        case float():
            return Decimal(str(value))
        case date():
            return value.isoformat()
        case str() if day := _DAY.fullmatch(value):
            return (datetime.now(UTC).date() + timedelta(days=int(day[1] or 0))).isoformat()
        case str() if value == NOW:
            return datetime.now(UTC).isoformat()
        case str():
            return people.get(value, value)
    return value


def is_same(expected: Any, actual: Any, people: dict[str, str]) -> bool:
    if expected == ANYTHING:
        return True
    if expected == NOW:
        moment = meaning(actual)
        return isinstance(moment, datetime) and abs(moment - datetime.now(UTC)) < NOW_LASTS
    expected = as_json(expected, people)
    if isinstance(actual, Link):
        return str(expected) in actual.names
    if isinstance(expected, list) and isinstance(actual, list):
        return pair_off(expected, actual, lambda wanted, found: is_same(wanted, found, people))
    return bool(meaning(expected) == meaning(actual))


def meaning(value: Any) -> Any:
    if isinstance(value, bool):
        return ("boolean", value)  # Python holds True equal to 1.
    if value in ("", []):
        return None
    if _NUMBER.fullmatch(str(value)):
        return Decimal(str(value))
    if _MOMENT.fullmatch(str(value)):
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    return value


def pair_off(expected: Sequence[Wanted], actual: Sequence[Found], fits: Callable[[Wanted, Found], bool]) -> bool:
    """Whether each expected item has an actual one of its own, in any order, with none left over."""
    taken_by: dict[int, Wanted] = {}

    def place(wanted: Wanted, tried: set[int]) -> bool:
        for position, found in enumerate(actual):
            if position not in tried and fits(wanted, found):
                tried.add(position)
                if position not in taken_by or place(taken_by[position], tried):
                    taken_by[position] = wanted
                    return True
        return False

    return len(expected) == len(actual) and all(place(wanted, set()) for wanted in expected)
