"""Whether a result holds the expected rows. Its columns may have any names and order, and there may be more of them."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from itertools import product
from typing import Any

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.results.running import run_query
from composer.evaluation.cases import Row
from composer.evaluation.values import Link, as_json, is_same, meaning, pair_off

Rows = Sequence[Sequence[Any]]

_LEAST_PLACES = 2
_PERIOD = re.compile(r"\d{4}-\d\d(-\d\d)?")


def read_rows(access: RoomAccess, query: Row) -> list[list[Any]]:
    """A link or a user is known by its label and by its id."""
    result = run_query(access, query, labels=True)
    return [
        [value if label is None else Link(value, (label, str(value))) for value, label in zip(*both, strict=True)]
        for both in zip(result.rows, result.labels or [], strict=True)
    ]


def as_rows(expected: Any) -> Rows:
    """A case may give one value, or a list of single values, for short."""
    return [row if isinstance(row, list) else [row] for row in (expected if isinstance(expected, list) else [expected])]


def holds(expected: Rows, actual: Rows, people: dict[str, str], *, ordered: bool = False) -> bool:
    if len(expected) != len(actual) or not expected:
        return len(expected) == len(actual)

    def agree(places: dict[int, int], in_order: bool = False) -> bool:
        def fits(wanted: Sequence[Any], row: Sequence[Any]) -> bool:
            return all(_is_alike(wanted[ours], row[theirs], people) for ours, theirs in places.items())

        return all(map(fits, expected, actual)) or (not in_order and pair_off(expected, actual, fits))

    columns = range(len(actual[0]))
    candidates = [[theirs for theirs in columns if agree({ours: theirs})] for ours in range(len(expected[0]))]
    for chosen in product(*candidates):
        places = dict(enumerate(chosen))
        if len(set(chosen)) == len(chosen) and agree(places):
            orders = [places, *({ours: places[ours]} for ours in _sorted_columns(expected))]
            if not ordered or any(agree(each, in_order=True) for each in orders):
                return True
    return False


def _sorted_columns(rows: Rows) -> Iterator[int]:
    """The figures and dates by which the rows are in order. Rows that tie on one may come either way round."""
    for place, column in enumerate(zip(*rows, strict=True)):
        values = [_plain(as_json(value, {})) for value in column]
        if {type(value) for value in values} in ({Decimal}, {datetime}) and len(set(values)) > 1:
            yield from [place] if sorted(values) in (values, values[::-1]) else []


def _plain(value: Any) -> Any:
    """A month or a day is its first moment."""
    if isinstance(value, str) and _PERIOD.fullmatch(value):
        return datetime.fromisoformat(f"{value}-01"[:10]).replace(tzinfo=UTC)
    return meaning(value)


def _is_alike(expected: Any, actual: Any, people: dict[str, str]) -> bool:
    """Figures are compared to the places of the shorter, but to two at least."""
    if is_same(expected, actual, people):
        return True
    ours, theirs = _plain(as_json(expected, people)), _plain(actual)
    if isinstance(ours, Decimal) and isinstance(theirs, Decimal):
        places = max(_LEAST_PLACES, min(-int(each.normalize().as_tuple().exponent) for each in (ours, theirs)))
        return abs(ours - theirs) <= Decimal("0.5001").scaleb(-min(places, 6))
    return bool(ours == theirs)
