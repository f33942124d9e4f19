"""The SQL that groups records, with two savings that PostgreSQL's planner does not find by itself."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf, prod

from chatrooms.expressions.frames import Frame, of_subtotals
from chatrooms.tables.queries.sql.layers import listed
from chatrooms.tables.reads import statistics
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotTable

_CELL = re.compile(r"\b(\w+)\.(\w+)")
_SORTS = re.compile(r"count\(DISTINCT |percentile_disc\(|array_agg\(")
_MOST_SUBTOTALS = 50_000
_LEAST_RECORDS_EACH = 8

Cell = tuple[str, str]
"""An alias of the FROM clause, and one of its columns."""


@dataclass(frozen=True)
class GroupedRecords:
    frame: Frame
    where: str
    keys: Mapping[str, str]
    totals: Mapping[str, str]
    """Both map the name of a column to its SQL."""

    def sql(self, text_keys: Iterable[str]) -> str:
        found = f"FROM {self.frame.sql} WHERE {self.where}"
        if not self.keys:
            # `GROUP BY ()` would never run in parallel.
            return f"SELECT {listed(self.totals)} {found} HAVING true"
        # These totals sort the records. Any order brings equal texts together, and that of bytes is the quickest.
        plain = set(text_keys) if any(map(_SORTS.search, self.totals.values())) else set()
        keys = {name: f'({sql}) COLLATE "C"' if name in plain else sql for name, sql in self.keys.items()}
        grouped = _grouped(keys, self.totals, found)
        restored = {name: f'_g.{name} COLLATE "default"' if name in plain else f"_g.{name}" for name in self._names}
        return f"SELECT {listed(restored)} FROM ({grouped}) _g" if plain else grouped

    def by_subtotals(self, reader: Reader, table: SnapshotTable) -> str | None:
        """Totals first by the few cells that the keys come from, so that links are followed once for each subtotal.

        None where that would be wrong or no quicker.
        """
        if not all(map(of_subtotals, self.totals.values())):
            return None
        if not self.totals or self._is_direct(self._joins_for(self.keys.values())):
            return None
        most = min(_MOST_SUBTOTALS, statistics.different_values(reader.snapshot, table, "id") / _LEAST_RECORDS_EACH)
        late = self._joins_for(self.keys.values())
        while True:
            cells = self._cells_outside(late)
            sizes = {cell: self._different_values(reader, cell) for cell in cells}
            if prod(sizes.values()) <= most < inf:
                break
            widest = max(cells, key=sizes.__getitem__, default=None)
            following = [alias for alias in late if widest in self._cells([self._joins[alias]])]
            if not following:
                return None
            early = self._joins_for(f"{alias}.id" for alias in following)
            late = [alias for alias in late if alias not in early]
        if not cells or self._is_direct(late):
            return None
        retotalled = {
            name: f"{of_subtotals(call)}(_s.{name}){'::bigint' if call.startswith('count') else ''}"
            for name, call in self.totals.items()
        }
        return _grouped(self.keys, retotalled, f"FROM {self._subtotals(cells)} {self._clauses(late)}")

    def _is_direct(self, late: list[str]) -> bool:
        """Whether nothing would be left to do for each subtotal."""
        return not late and all(map(_CELL.fullmatch, self.keys.values()))

    def _subtotals(self, cells: list[Cell]) -> str:
        """For FROM. Each cell is given under its own alias again, so that the keys' SQL reads it unchanged."""
        parts = {f"g{number}": ".".join(cell) for number, cell in enumerate(cells)}
        joins = self._clauses(self._joins_for([*parts.values(), *self.totals.values(), self.where]))
        found = f"FROM {self.frame.source} {self.frame.alias} {joins} WHERE {self.where}"
        clause = f"({_grouped(parts, self.totals, found)}) _s"
        for alias in dict(cells):
            own = {name: f"_s.g{number}" for number, (of, name) in enumerate(cells) if of == alias}
            clause += f" CROSS JOIN LATERAL (SELECT {listed(own)}) {alias}"
        return clause

    @property
    def _names(self) -> list[str]:
        return [*self.keys, *self.totals]

    @cached_property
    def _joins(self) -> dict[str, str]:
        return self.frame.joins

    def _clauses(self, aliases: Iterable[str]) -> str:
        return " ".join(self._joins[alias] for alias in aliases)

    def _cells(self, pieces: Iterable[str]) -> set[Cell]:
        found = (cell for piece in pieces for cell in _CELL.findall(piece))
        return {cell for cell in found if cell[0] in self._joins or cell[0] == self.frame.alias}

    def _joins_for(self, pieces: Iterable[str]) -> list[str]:
        """The aliases that this SQL needs, in the order of their joins."""
        needed = {alias for alias, _name in self._cells(pieces)}
        for alias, clause in reversed(self._joins.items()):
            if alias in needed:
                needed |= {each for each, _name in self._cells([clause])}
        return [alias for alias in self._joins if alias in needed]

    def _cells_outside(self, late: list[str]) -> list[Cell]:
        read = self._cells([*self.keys.values(), self._clauses(late)])
        return sorted(cell for cell in read if cell[0] not in late)

    def _different_values(self, reader: Reader, cell: Cell) -> float:
        """Infinite for what is not a stored column, such as a user's text that only looks like one."""
        alias, name = cell
        table, _column = reader.snapshot.columns_by_id.get(name, (None, None))
        if table is None or not self.frame.record_at(f"{alias}.id", reader.source(table)):
            return inf
        return statistics.different_values(reader.snapshot, reader.snapshot.table(table.id), name)


def _grouped(keys: Mapping[str, str], totals: Mapping[str, str], found: str) -> str:
    positions = ", ".join(str(number + 1) for number in range(len(keys)))
    return f"SELECT {listed({**keys, **totals})} {found} GROUP BY {positions}"
