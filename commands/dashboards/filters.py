"""A dashboard's filters as one person sees and sets them, and what they do to a tile's query."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages.pickers import ASKED_CHOICES
from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.pages.grid.conditions import Condition, combined
from chatrooms.tables.pages.grid.periods import PERIODS
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.results.running import run_query
from chatrooms.tables.summarize.paths import Path, Route, routes_from

CUSTOM = "custom"
"""The period whose first and last days are typed."""
RANGE_ENDS = ("_from", "_to")


def can_filter_by(field: Field) -> bool:
    return not (field.kind.is_list and not field.kind.has_options) and not (field.kind.holds_link and not field.target)


@dataclass(frozen=True)
class Filter:
    name: str
    sheet: Sheet
    field: Field
    value: str = ""
    low: str = ""
    high: str = ""

    def __str__(self) -> str:
        return self.name

    @property
    def id(self) -> str:
        return self.field.id

    @property
    def is_range(self) -> bool:
        return self.field.kind.is_ordered

    @property
    def is_set(self) -> bool:
        return bool(self.conditions())

    @property
    def value_label(self) -> str:
        return next((each.value_label for each in self.conditions()), "")

    @property
    def options(self) -> list[tuple[str, str]]:
        """The values to choose from, with their labels, if there is a fixed list of them."""
        if self.field.kind.is_boolean:
            return [("checked", _("Yes")), ("unchecked", _("No"))]
        # One that is no longer an option is shown, since it still filters.
        options = self.field.column.options
        return [(each, each) for each in dict.fromkeys((*options, self.value)) if each] if options else []

    def conditions(self, route: Route | None = None) -> list[Condition]:
        path, kind = Path(route or Route((), self.sheet), self.field), self.field.kind
        if kind.has_date and self.value != CUSTOM:
            chosen = [("within", self.value)] * (self.value in PERIODS)
        elif kind.has_date:
            chosen = [("since", self.low), ("until", self.high)]
        elif kind.is_number:
            chosen = [("at_least", self.low), ("at_most", self.high)]
        elif kind.is_boolean:
            chosen = [(self.value, self.value)] * (self.value in ("checked", "unchecked"))
        else:
            chosen = [("has" if kind.is_list else "is", self.value)]
        return [path.condition(operator, value) for operator, value in chosen if value.strip()]

    def texts(self, search: str) -> list[str]:
        """Some of the values that a text column has, in the records that the person can see."""
        value = f"$row.{self.id}"
        query = {
            "from": self.sheet.table.id,
            "where": f"icontains({value}, $input.search)" if search else f"not is_empty({value})",
            "group_by": [{"name": "value", "value": value}],
            "order_by": ["value"],
            "limit": ASKED_CHOICES,
        }
        return [row[0] for row in run_query(self.sheet.access, query, {"search": search}).rows]


def input_names(name: str, field: Field) -> list[str]:
    """What a tile's query calls a filter's value, as `$input.<name>`."""
    return [name + end for end in RANGE_ENDS] if field.kind.is_ordered else [name]


def visible_filters(reader: Reader, stored: Sequence[Mapping[str, str]], given: Mapping[str, Any]) -> Iterator[Filter]:
    """With the values of the page's address. One whose column is deleted, or hidden from the reader, is left out."""
    for each in stored:
        if each["table"] in reader.snapshot.table_ids and reader.can_read(reader.snapshot.table(each["table"])):
            sheet = Sheet.seen_by(reader, each["table"])
            field = sheet.fields.get(each["column"])
            if field and can_filter_by(field) and not reader.is_closed(field.column):
                values = (given.get(field.id + end, "") for end in ("", "-from", "-to"))
                yield Filter(each["name"] or field.name, sheet, field, *values)


def table_of(query: Mapping[str, Any]) -> str:
    return table_of(query["from"]) if isinstance(query["from"], Mapping) else str(query["from"])


def conditions_for(
    sheet: Sheet, query: Mapping[str, Any], filters: Sequence[Filter]
) -> tuple[list[Condition], list[Filter]]:
    """The filters' conditions on this sheet's query, and those filters that its table does not link to."""
    conditions: list[Condition] = []
    unreached = []
    for each in filters:
        if route := _route(sheet, each.sheet.table.id, json.dumps_text(query)):
            conditions += each.conditions(route)
        else:
            unreached.append(each)
    return conditions, unreached


def _route(start: Sheet, table_id: str, query_text: str) -> Route | None:
    """The shortest. Of two, such as by buyer and by seller, it is the one that the query itself follows."""
    found: list[Route] = []
    for route in routes_from(start):
        if found and len(route.links) > len(found[0].links):
            break
        if route.sheet.table.id == table_id:
            found.append(route)
    return min(found, key=lambda route: route.prefix.removesuffix(".") not in query_text, default=None)


def with_conditions(query: Mapping[str, Any], conditions: Sequence[Condition]) -> dict[str, Any]:
    if isinstance(query["from"], Mapping):
        return {**query, "from": with_conditions(query["from"], conditions)}
    return {**query, "where": combined(conditions, False, query.get("where") or "")} if conditions else {**query}


def input_values(access: RoomAccess, each: Filter) -> dict[str, Any]:
    """A filter's value for a query that reads it itself. It is empty while the filter is not set."""
    kind, chosen = each.field.kind, {condition.operator: condition for condition in each.conditions()}
    values: list[Any]
    if "within" in chosen:
        period = PERIODS[each.value]
        days = {"first": period.start, "last": f"date_add({period.end}, -1, 'day')"}
        select = [{"name": name, "value": value} for name, value in days.items()]
        values = run_query(
            access, {"from": each.sheet.table.id, "where": "false", "group_by": [], "select": select}
        ).rows[0]
    elif kind.is_boolean:
        values = ["checked" in chosen if chosen else None]
    else:
        operators = (
            ("since", "until") if kind.has_date else ("at_least", "at_most") if kind.is_number else (*chosen, "")[:1]
        )
        values = [chosen[operator].plain_value if operator in chosen else None for operator in operators]
    return dict(zip(input_names(each.name, each.field), values, strict=True))
