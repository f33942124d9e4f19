"""A result with what showing it needs: which columns name a row, and which hold its figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from chatrooms.core import json
from chatrooms.tables.schema.column_types import ColumnType
from chatrooms.tables.schema.formats import Format

Row = Sequence["Cell"]


@dataclass(frozen=True)
class Heading:
    name: str
    place: int
    kind: ColumnType
    is_group: bool = False
    unit: str = ""
    """For a group of dates: day, week, month, quarter or year."""
    starts_at_zero: bool = False
    """A sum or a count, which is 0 where there are no records."""
    adds_up: bool = False
    """Its value for several groups is the sum of theirs, unlike an average or a count of distinct values."""
    format: Format | None = None

    @property
    def is_figure(self) -> bool:
        return self.kind.is_number and not self.is_group


@dataclass(frozen=True)
class Cell:
    value: Any
    """The value, in the form that a record gives it."""
    text: str

    @property
    def number(self) -> Decimal | None:
        return None if self.value is None else Decimal(self.value)

    @property
    def key(self) -> str:
        """Two linked records can have the same label."""
        return json.dumps_text(self.value)


@dataclass(frozen=True)
class Figures:
    headings: Sequence[Heading]
    rows: Sequence[Row]
    is_grouped: bool
    """Each row stands for some records, which can be opened."""
    is_cut: bool = False
    """There are more rows than were read."""
    leaves_groups_out: bool = False
    """The query keeps only some groups, so a missing one is not a zero, and the rest make no total."""
    record_urls: Sequence[str] = ()
    """Where each row is a record."""

    @cached_property
    def groups(self) -> list[Heading]:
        return [heading for heading in self.headings if heading.is_group]

    @cached_property
    def figures(self) -> list[Heading]:
        return [heading for heading in self.headings if heading.is_figure]

    @cached_property
    def axes(self) -> list[Heading]:
        """What tells the rows apart in a chart. Without groups, that is the first column that is no figure."""
        return self.groups or [heading for heading in self.headings if not heading.is_figure][:1]

    @property
    def is_whole(self) -> bool:
        return not (self.is_cut or self.leaves_groups_out)

    def values_of(self, heading: Heading) -> list[Cell]:
        """Each value once, in the order of the rows."""
        return list({row[heading.place].key: row[heading.place] for row in self.rows}.values())

    def keys(self, row: Row, figure: Heading | None = None, groups: Sequence[Heading] | None = None) -> str:
        """What a click sends to open the records behind a figure, or behind its total for just these groups."""
        if not self.is_grouped:
            return ""
        values = {each.name: row[each.place].value for each in (self.groups if groups is None else groups)}
        return json.dumps_text({"groups": values, "figure": figure and figure.name})
