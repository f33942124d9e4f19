"""Which records the grid shows, and in what order. All of it is in the address, so a view can be shared."""

from dataclasses import dataclass, replace
from urllib.parse import urlencode

from django.http import QueryDict

from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.pages.grid.conditions import Condition, combined
from chatrooms.tables.results.listing import MAX_SORT_KEYS

MAX_CONDITIONS = 20


@dataclass(frozen=True)
class View:
    sheet: Sheet
    conditions: tuple[Condition, ...]
    match_any: bool
    formula: str
    sorts: tuple[tuple[Field, bool], ...]
    """Each field, and whether it descends."""
    search: str

    @classmethod
    def read(cls, sheet: Sheet, given: QueryDict) -> "View":
        """Leaves out columns that no longer exist, so that an old address still opens."""
        fields = sheet.fields
        rows = zip(given.getlist("column"), given.getlist("op"), given.getlist("value"), strict=False)
        conditions = [Condition.of(sheet, fields[id_], op, value) for id_, op, value in rows if id_ in fields]
        orders = {term.removeprefix("-"): term.startswith("-") for term in given.getlist("sort")}
        sorts = [(fields[id_], descending) for id_, descending in orders.items() if id_ in fields]
        return cls(
            sheet,
            conditions=tuple(conditions[:MAX_CONDITIONS]),
            match_any=given.get("match") == "any",
            formula=given.get("where", "").strip(),
            sorts=tuple(sorts[:MAX_SORT_KEYS]),
            search=given.get("q", ""),
        )

    @property
    def filters(self) -> list[Condition]:
        return [condition for condition in self.conditions if condition.is_complete]

    @property
    def is_narrowed(self) -> bool:
        return bool(self.filters or self.formula or self.search.strip())

    @property
    def selection(self) -> dict[str, str]:
        """The `where` and `search` of a query."""
        return {"where": combined(self.conditions, self.match_any, self.formula), "search": self.search}

    @property
    def order_by(self) -> str:
        return ",".join("-" * descending + field.sort_path for field, descending in self.sorts)

    @property
    def filter_pairs(self) -> list[tuple[str, str]]:
        pairs = [
            pair
            for each in self.filters
            for pair in (("column", each.field.id), ("op", each.operator), ("value", each.value))
        ]
        return pairs + [("match", "any")] * self.match_any + [("where", self.formula)] * bool(self.formula)

    @property
    def sort_pairs(self) -> list[tuple[str, str]]:
        return [("sort", "-" * descending + field.id) for field, descending in self.sorts]

    @property
    def query(self) -> str:
        return urlencode(self.filter_pairs + self.sort_pairs + [("q", self.search)] * bool(self.search))

    @property
    def url(self) -> str:
        return f"{self.sheet.url}?{self.query}".removesuffix("?")

    @property
    def filter_chips(self) -> list[tuple[str, str]]:
        """Each filter in words, with the address of the view without it."""
        chips = [
            (str(each), replace(self, conditions=tuple(c for c in self.conditions if c is not each)).url)
            for each in self.filters
        ]
        return chips + [(self.formula, replace(self, formula="").url)] * bool(self.formula)

    @property
    def sort_chips(self) -> list[tuple[Field, bool, str]]:
        return [(*sort, replace(self, sorts=tuple(s for s in self.sorts if s is not sort)).url) for sort in self.sorts]
