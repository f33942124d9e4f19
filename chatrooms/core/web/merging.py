"""Three-way merging: what a person opened, what they made of it, and what is saved now. Values are JSON."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from hashlib import sha256
from itertools import count
from typing import Any, Literal

from django.utils.functional import Promise

from chatrooms.core import json

State = Mapping[str, Any]

_ABSENT = object()


@dataclass(frozen=True)
class Part:
    """One thing that people change, such as a name. `rule` says how finely two changes to it are told apart.

    A `value` is one whole. `members` is a list whose order means nothing. `nested` goes by the keys of objects
    and the items of lists, and `lines` by the lines of a text.
    """

    label: str | Promise
    rule: Literal["value", "members", "nested", "lines"] = "value"
    show: Callable[[Any], str] | None = None


@dataclass(frozen=True)
class Conflict:
    part: Part
    place: tuple[str, ...]
    mine: Any
    theirs: Any
    token: str
    """Identifies this conflict in the form. It covers both values, so the person is asked again if either changes."""
    can_keep_both: bool


@dataclass(frozen=True)
class _Hunk:
    start: int
    end: int
    items: list[Any]
    is_mine: bool


@dataclass
class Merge:
    """`choices` has "mine", "theirs" or "both" by token. A result is fit to save only if `conflicts` is empty."""

    choices: Mapping[str, Any]
    conflicts: list[Conflict] = field(default_factory=list)

    def of(self, opened: State, mine: State, theirs: State, parts: Mapping[str, Part]) -> dict[str, Any]:
        """The merged value of each part that `mine` has."""
        return {
            key: self._value(part, (key,), opened.get(key, theirs.get(key)), mine[key], theirs.get(key))
            for key, part in parts.items()
            if key in mine
        }

    def _value(self, part: Part, place: tuple[str, ...], opened: Any, mine: Any, theirs: Any) -> Any:
        if same(mine, opened) or same(mine, theirs):
            return theirs
        if same(theirs, opened):
            return mine
        match part.rule, opened, mine, theirs:
            case "members", list(), list(), list():
                kept = [each for each in theirs if each in mine or each not in opened]
                return kept + [each for each in mine if each not in opened and each not in theirs]
            case "nested", dict(), dict(), dict():
                return self._object(part, place, opened, mine, theirs)
            case "nested", list(), list(), list():
                return self._sequence(part, place, opened, mine, theirs)
            case "lines", str(), str(), str():
                return "\n".join(self._sequence(part, place, *(text.split("\n") for text in (opened, mine, theirs))))
        return self._choose(part, place, mine, theirs)

    def _object(self, part: Part, place: tuple[str, ...], *sides: dict[str, Any]) -> dict[str, Any]:
        opened, mine, theirs = sides
        keys = theirs | mine if list(mine) == list(opened) else mine | theirs
        merged = {key: self._value(part, (*place, key), *(side.get(key, _ABSENT) for side in sides)) for key in keys}
        return {key: value for key, value in merged.items() if value is not _ABSENT}

    def _sequence(
        self, part: Part, place: tuple[str, ...], opened: list[Any], mine: list[Any], theirs: list[Any]
    ) -> list[Any]:
        hunks = [*_hunks(opened, mine, is_mine=True), *_hunks(opened, theirs, is_mine=False)]
        merged, reached = [], 0
        for start, end, group in _overlapping(hunks, touching=part.rule == "lines"):
            my_items, their_items = (
                _applied(opened, start, end, [hunk for hunk in group if hunk.is_mine == side]) for side in (True, False)
            )
            merged += opened[reached:start]
            reached = end
            if same(my_items, opened[start:end]) or same(my_items, their_items):
                merged += their_items
            elif same(their_items, opened[start:end]):
                merged += my_items
            elif start == end and part.rule == "nested":
                merged += their_items + [each for each in my_items if each not in their_items]
            else:
                merged += self._choose(part, (*place, str(start + 1)), my_items, their_items, start == end)
        return merged + opened[reached:]

    def _choose(self, part: Part, place: tuple[str, ...], mine: Any, theirs: Any, can_keep_both: bool = False) -> Any:
        shown = [None if value is _ABSENT else value for value in (mine, theirs)]
        token = "choice-" + sha256(json.dumps([place, shown])).hexdigest()[:16]
        match self.choices.get(token):
            case "mine":
                return mine
            case "both" if can_keep_both:
                return theirs + mine
            case "theirs":
                return theirs
        self.conflicts.append(Conflict(part, place, shown[0], shown[1], token, can_keep_both))
        return theirs


def same(first: Any, second: Any) -> bool:
    """Compare as JSON text, because Python treats 1 as equal to True and ignores the order of keys."""
    if first is _ABSENT or second is _ABSENT:
        return first is second
    return json.dumps(first) == json.dumps(second)


def replacements(before: list[str], after: list[str]) -> dict[str, str]:
    """Map each item of `before` that was replaced by a single other item to its replacement."""
    hunks = _hunks(before, after, is_mine=False)
    return {before[hunk.start]: hunk.items[0] for hunk in hunks if hunk.end - hunk.start == len(hunk.items) == 1}


def _hunks(opened: Sequence[Any], changed: list[Any], *, is_mine: bool) -> Iterator[_Hunk]:
    matcher = SequenceMatcher(None, [*map(json.dumps, opened)], [*map(json.dumps, changed)])
    for kind, start, end, first, last in matcher.get_opcodes():
        if kind == "equal":
            continue
        if end - start == last - first:
            yield from (_Hunk(at, at + 1, [item], is_mine) for at, item in zip(count(start), changed[first:last]))
        else:
            yield _Hunk(start, end, changed[first:last], is_mine)


def _overlapping(hunks: list[_Hunk], *, touching: bool) -> list[tuple[int, int, list[_Hunk]]]:
    """With `touching`, an addition goes with a change beside it: a new line may belong to a block that has gone."""
    groups: list[tuple[int, int, list[_Hunk]]] = []
    for hunk in sorted(hunks, key=lambda each: (each.start, each.end)):
        if groups:
            start, end, group = groups[-1]
            additions = [group[-1].start == group[-1].end, hunk.start == hunk.end]
            if hunk.start < end or (hunk.start == end and (any(additions) if touching else all(additions))):
                groups[-1] = (start, max(end, hunk.end), [*group, hunk])
                continue
        groups.append((hunk.start, hunk.end, [hunk]))
    return groups


def _applied(opened: list[Any], start: int, end: int, hunks: list[_Hunk]) -> list[Any]:
    items = []
    for hunk in hunks:
        items += opened[start : hunk.start] + hunk.items
        start = hunk.end
    return items + opened[start:end]
