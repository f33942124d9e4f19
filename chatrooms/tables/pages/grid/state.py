"""Which records the grid shows, in what order and how. All of it is in the address, so a view can be shared."""

from dataclasses import dataclass, replace
from urllib.parse import urlencode
from uuid import UUID

from django.http import QueryDict

from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.pages.grid.conditions import Condition, combined
from chatrooms.tables.pages.grid.layout import Layout
from chatrooms.tables.queries.words import filter_in_words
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
    layout: Layout
    group: tuple[Field, bool] | None = None
    """The field that groups the records, and whether the groups descend."""
    saved_id: str | None = None
    """The saved view that this began as. It is only passed on."""

    @classmethod
    def read(cls, sheet: Sheet, given: QueryDict) -> "View":
        """Leaves out columns that no longer exist, so that an old address still opens."""
        fields = sheet.fields
        rows = zip(given.getlist("column"), given.getlist("op"), given.getlist("value"), strict=False)
        conditions = [Condition.of(sheet, fields[id_], op, value) for id_, op, value in rows if id_ in fields]
        orders = {term.removeprefix("-"): term.startswith("-") for term in given.getlist("sort")}
        sorts = [(fields[id_], descending) for id_, descending in orders.items() if id_ in fields]
        grouping = given.get("group", "")
        group = fields.get(grouping.removeprefix("-"))
        return cls(
            sheet,
            conditions=tuple(conditions[:MAX_CONDITIONS]),
            match_any=given.get("match") == "any",
            formula=given.get("where", "").strip(),
            sorts=tuple(sorts[:MAX_SORT_KEYS]),
            search=given.get("q", ""),
            layout=Layout.read(sheet, given),
            group=(group, grouping.startswith("-")) if group and not group.kind.is_list else None,
            saved_id=_uuid(given.get("view", "")),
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
        paths = [(field.sort_path, descending) for field, descending in self.sorts]
        if self.group:
            field, descending = self.group
            # Two linked records or people can have one name, and each is a group of its own.
            twins = [(f"{field.id}.id", False)] * field.kind.shown_by_name
            paths = [(field.sort_path, descending), *twins, *paths]
        return ",".join("-" * descending + path for path, descending in paths[:MAX_SORT_KEYS])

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
    def kept_pairs(self) -> list[tuple[str, str]]:
        """What stays as it is when the filters or the sorting change."""
        group = [("group", "-" * self.group[1] + self.group[0].id)] if self.group else []
        return group + self.layout.pairs + ([("view", self.saved_id)] if self.saved_id else [])

    @property
    def records_query(self) -> str:
        """Without the layout, for pages that only need the same records."""
        return urlencode(self._record_pairs)

    @property
    def query(self) -> str:
        return urlencode(self._record_pairs + self.kept_pairs)

    @property
    def url(self) -> str:
        page = f"/rooms/{self.sheet.access.room_id}/views/{self.saved_id}" if self.saved_id else self.sheet.url
        return f"{page}?{self.query}".removesuffix("?")

    @property
    def unnarrowed_url(self) -> str:
        return replace(self, conditions=(), formula="", search="").url

    @property
    def ungrouped_url(self) -> str:
        return replace(self, group=None).url

    @property
    def regrouped_url(self) -> str:
        """With the groups in the opposite order."""
        return replace(self, group=self.group and (self.group[0], not self.group[1])).url

    @property
    def _record_pairs(self) -> list[tuple[str, str]]:
        return self.filter_pairs + self.sort_pairs + [("q", self.search)] * bool(self.search)

    @property
    def filter_chips(self) -> list[tuple[str, str]]:
        """Each filter in words, with the address of the view without it."""
        chips = [
            (str(each), replace(self, conditions=tuple(c for c in self.conditions if c is not each)).url)
            for each in self.filters
        ]
        if self.formula:
            chips.append((filter_in_words(self.formula, self.sheet.snapshot), replace(self, formula="").url))
        return chips

    @property
    def sort_chips(self) -> list[tuple[Field, bool, str]]:
        return [(*sort, replace(self, sorts=tuple(s for s in self.sorts if s is not sort)).url) for sort in self.sorts]


def _uuid(text: str) -> str | None:
    try:
        return str(UUID(text))
    except ValueError:
        return None
