"""Stacks the values of a result into subqueries, each of which reads the one below it as `_q`.

Aggregates and a record's cells are worked out at the bottom. A window function, or a column that reads an earlier
one, is as low as what it reads allows.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from chatrooms.expressions.sql import is_cheap

_ALIAS = "_q"
_MENTION = re.compile(rf"\b{_ALIAS}\.(q\d+)\b")


class Layers:
    def __init__(self) -> None:
        self._names: dict[tuple[str, int], str] = {}
        self._values: dict[str, tuple[str, int]] = {}

    def at_bottom(self, sql: str) -> str:
        """Has the bottom query work a value out, and gives the SQL that reads it from above."""
        return self._named(sql, 0)

    def above(self, sql: str) -> str:
        """The same for SQL that reads such values."""
        if _MENTION.fullmatch(sql):
            return sql
        return self._named(sql, 1 + max((self._values[name][1] for name in self._mentioned([sql])), default=0))

    @staticmethod
    def name_of(reference: str) -> str:
        return reference.removeprefix(f"{_ALIAS}.")

    def sql(self, bottom: Callable[[dict[str, str]], str], shown: Mapping[str, str], condition: str) -> str:
        """A query of the `shown` values. `bottom` makes the lowest from the SQL of its columns, by name."""
        needed, read = self._mentioned(shown.values()), self._mentioned([condition])
        levels: dict[int, dict[str, str]] = defaultdict(dict)
        for name, (value, level) in reversed(self._values.items()):
            if name in needed or name in read:
                levels[level] = {name: value, **levels[level]}
                read |= self._mentioned([value]) if level else set()
        query = bottom(levels[0])
        for level, values in sorted(levels.items()):
            if level:
                query = f"SELECT {_ALIAS}.*, {listed(values)} FROM ({query}) {_ALIAS}"
            # Without a fence, PostgreSQL would copy a value's SQL into each value that reads it.
            if any(name in read and not is_cheap(value) for name, value in values.items()):
                query += " OFFSET 0"
        return f"SELECT {listed(shown)} FROM ({query}) {_ALIAS} WHERE {condition}"

    def _named(self, sql: str, level: int) -> str:
        name = self._names.setdefault((sql, level), f"q{len(self._names)}")
        self._values[name] = (sql, level)
        return f"{_ALIAS}.{name}"

    def _mentioned(self, pieces: Iterable[str]) -> set[str]:
        # A user's text may look like a name. At worst that keeps a value which nothing reads.
        return {name for piece in pieces for name in _MENTION.findall(piece) if name in self._values}


def listed(values: Mapping[str, str]) -> str:
    return ", ".join(f"{sql} AS {name}" for name, sql in values.items())
