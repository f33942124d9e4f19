"""Finds expected values under names that the model chose. A name must mean the same thing in every trial."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from composer.evaluation.cases import Row
from composer.evaluation.values import is_same, pair_off


@dataclass(frozen=True)
class Sighting:
    """One trial's expected value or rows, and the output or tables that should hold it."""

    expected: Any
    actual: Row
    ordered: bool = False


def is_held(sightings: Sequence[Sighting], people: dict[str, str]) -> bool:
    flattened = [dict(_leaves(sighting.actual)) for sighting in sightings]
    for path in set().union(*flattened):
        found = [leaves.get(path) for leaves in flattened]
        if isinstance(sightings[0].expected, list):
            if _are_the_rows(sightings, found, people):
                return True
        elif all(is_same(sighting.expected, value, people) for sighting, value in zip(sightings, found, strict=True)):
            return True
    return False


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    else:
        yield path, value


def _are_the_rows(sightings: Sequence[Sighting], found: list[Any], people: dict[str, str]) -> bool:
    if not all(isinstance(rows, list | None) for rows in found):
        return False
    expected = [[dict(_leaves(row)) for row in sighting.expected] for sighting in sightings]
    actual = [[dict(_leaves(row)) for row in rows or ()] for rows in found]

    def agree(keys: dict[Any, Any]) -> bool:
        def fits(wanted: dict[Any, Any], row: dict[Any, Any]) -> bool:
            return all(is_same(wanted[name], row.get(keys[name]), people) for name in wanted.keys() & keys.keys())

        return all(
            len(wanted) == len(rows)
            and (all(map(fits, wanted, rows)) if seen.ordered else pair_off(wanted, rows, fits))
            for seen, wanted, rows in zip(sightings, expected, actual, strict=True)
        )

    names = list({name for rows in expected for row in rows for name in row})
    keys = {key for rows in actual for row in rows for key in row}
    candidates = [[key for key in keys if agree({name: key})] for name in names]
    return any(
        len(set(chosen)) == len(chosen) and agree(dict(zip(names, chosen, strict=True)))
        for chosen in product(*candidates)
    )
