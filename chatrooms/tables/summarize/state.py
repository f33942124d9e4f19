"""What a person has picked in Summarize. All of it is in the address, so a summary can be shared and reloaded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, zip_longest
from typing import Any, TypeVar
from urllib.parse import urlencode

from django.http import QueryDict
from django.utils.translation import gettext as _

from chatrooms.core.web.pages import FieldErrors
from chatrooms.tables.charts.choosing import CHARTS
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.conditions import Condition, being_edited, combined
from chatrooms.tables.pages.grid.state import MAX_CONDITIONS
from chatrooms.tables.summarize.parts import FUNCTIONS, STEPS, Formula, Group, Total
from chatrooms.tables.summarize.paths import Path, Paths, can_group_by

MOST_GROUPS = 4
MOST_TOTALS = 10
MOST_STEPS = 6
LONGEST_NAME = 100
FORMULA = "="
"""Marks a choice that is an expression."""
_MOST_LIMIT_DIGITS = 9

_Part = TypeVar("_Part")


@dataclass(frozen=True)
class Summary:
    sheet: Sheet
    paths: Paths
    groups: Sequence[Group | Formula] = ()
    totals: Sequence[Total | Formula] = (Total("count"),)
    conditions: Sequence[Condition] = ()
    match_any: bool = False
    formula: str = ""
    search: str = ""
    order: str = ""
    """One of `orders`."""
    limit: str = ""
    chart: str = "auto"

    @classmethod
    def read(cls, sheet: Sheet, given: QueryDict) -> "Summary":
        """Takes a grid's address too. Columns that no longer exist are left out, so that an old address still opens."""
        paths = Paths(sheet)
        rows = zip(given.getlist("column"), given.getlist("op"), given.getlist("value"), strict=False)
        conditions = [paths[id_].condition(op, value) for id_, op, value in rows if id_ in paths]
        summary = cls(
            sheet,
            paths,
            groups=_without(given, "group", list(_groups(paths, given))[:MOST_GROUPS]),
            totals=_without(given, "total", list(_totals(paths, given))[:MOST_TOTALS]) or cls.totals,
            conditions=being_edited(conditions[:MAX_CONDITIONS], given),
            match_any=given.get("match") == "any",
            formula=given.get("where", "").strip(),
            search=given.get("q", ""),
            order=given.get("order", ""),
            limit=given.get("limit", "").strip(),
            chart=given.get("chart", "") if given.get("chart") in CHARTS else "auto",
        )
        return summary._with_another(given.get("add", ""))

    @cached_property
    def names(self) -> list[str]:
        """The names of the result's columns, which are all different."""
        names: list[str] = []
        for part in (*self.groups, *self.totals):
            # A leading hyphen would read as "descending".
            name = (part.name or part.usual_name).lstrip("- ")[:LONGEST_NAME] or "?"
            names.append(next(each for n in count(1) if (each := name if n == 1 else f"{name} {n}") not in names))
        return names

    @property
    def title(self) -> str:
        groups, totals = self.names[: len(self.groups)], self.names[len(self.groups) :]
        figures = _(", ").join(self.sheet.table.name if name == _("Records") else name for name in totals)
        return _("{totals} by {groups}").format(totals=figures, groups=_(", ").join(groups)) if groups else figures

    @property
    def orders(self) -> dict[str, str]:
        """Each way to sort, with its label."""
        orders = {"": _("Automatic")}
        for key, name in self._columns.items():
            orders[f"-{key}"] = _("{column}, highest first").format(column=name)
            orders[key] = _("{column}, lowest first").format(column=name)
        return orders

    @property
    def query(self) -> dict[str, Any]:
        values = [part.expression for part in (*self.groups, *self.totals)]
        columns = [{"name": name, "value": value} for name, value in zip(self.names, values, strict=True)]
        optional = {
            "where": combined(self.conditions, self.match_any, self.formula),
            "search": self.search.strip(),
            "order_by": self.order_by,
            "limit": self._limit,
        }
        fixed = {
            "from": self.sheet.table.id,
            "group_by": columns[: len(self.groups)],
            "select": columns[len(self.groups) :],
        }
        return fixed | {key: value for key, value in optional.items() if value}

    @property
    def order_by(self) -> list[str]:
        """Unless the person chose, dates, numbers and pivots go in order, and other groups from the largest down."""
        if not self.groups:
            return []
        if name := self._columns.get(self.order.removeprefix("-")):
            return ["-" * self.order.startswith("-") + name]
        first = self.groups[0]
        has_order = isinstance(first, Group) and first.path.field.kind.is_ordered
        if self.limit or (len(self.groups) == 1 and not has_order):
            return [f"-{self._columns['total-0']}"]
        return self.names[: len(self.groups)]

    @property
    def address(self) -> str:
        """The query string that `read` makes this from."""
        pairs: list[tuple[str, str]] = []
        for group in self.groups:
            by, unit = (group.path.id, group.unit) if isinstance(group, Group) else (FORMULA + group.expression, "")
            pairs += [("by", by), ("unit", unit), ("by_name", group.name)]
        for place, total in enumerate(self.totals):
            if isinstance(total, Formula):
                pairs += [("total", FORMULA + total.expression), ("of", ""), ("total_name", total.name)]
                continue
            pairs += [
                ("total", total.function),
                ("of", total.path.id if total.path else ""),
                ("total_name", total.name),
            ]
            for step, path in total.steps:
                pairs += [(f"step-{place}", step), (f"with-{place}", path.id)]
        for each in self.conditions:
            pairs += [("column", each.path), ("op", each.operator), ("value", each.value)]
        rest = {"match": "any" * self.match_any, "where": self.formula, "q": self.search, "order": self.order}
        rest |= {"limit": self.limit, "chart": self.chart if self.chart in CHARTS else ""}
        return urlencode(pairs + [pair for pair in rest.items() if pair[1]])

    @property
    def _columns(self) -> dict[str, str]:
        keys = [f"group-{n}" for n in range(len(self.groups))] + [f"total-{n}" for n in range(len(self.totals))]
        return dict(zip(keys, self.names, strict=True))

    @property
    def _limit(self) -> int | None:
        if not (self.limit and self.groups):
            return None
        if not (self.limit.isdecimal() and len(self.limit) <= _MOST_LIMIT_DIGITS and int(self.limit)):
            raise FieldErrors({"limit": _("The number of rows to keep must be a whole number, 1 or more.")})
        return int(self.limit)

    def _with_another(self, part: str) -> "Summary":
        paths = list(self.paths.values())
        if part == "group" and len(self.groups) < MOST_GROUPS:
            used = {each.path.id for each in self.groups if isinstance(each, Group)}
            free = [path for path in paths if can_group_by(path.field) and path.id not in used]
            return replace(self, groups=[*self.groups, *map(Group.of, sorted(free, key=_worth_grouping)[:1])])
        if part == "total" and len(self.totals) < MOST_TOTALS:
            return replace(self, totals=[*self.totals, _total(self.paths, "sum", "", "")])
        if part == "condition" and paths and len(self.conditions) < MAX_CONDITIONS:
            return replace(self, conditions=[*self.conditions, paths[0].condition()])
        return self


def _worth_grouping(path: Path) -> tuple[int, bool]:
    """A first guess should give a few groups, and not one for each record."""
    kind = path.field.kind
    return len(path.route.links), not (kind.has_options or kind.has_date or kind.shown_by_name or kind.is_boolean)


def _without(given: QueryDict, kind: str, parts: list[_Part]) -> list[_Part]:
    return [part for place, part in enumerate(parts) if given.get("remove") != f"{kind}-{place}"]


def _groups(paths: Paths, given: QueryDict) -> Iterator[Group | Formula]:
    for by, unit, name in zip_longest(*map(given.getlist, ("by", "unit", "by_name")), fillvalue=""):
        if by.startswith(FORMULA):
            yield Formula(by.removeprefix(FORMULA), name.strip())
        elif by in paths and can_group_by(paths[by].field):
            yield Group.of(paths[by], unit, name.strip())


def _totals(paths: Paths, given: QueryDict) -> Iterator[Total | Formula]:
    rows = zip_longest(*map(given.getlist, ("total", "of", "total_name")), fillvalue="")
    for place, (function, of, name) in enumerate(rows):
        if function.startswith(FORMULA):
            yield Formula(function.removeprefix(FORMULA), name.strip())
        elif function in FUNCTIONS:
            total = _total(paths, function, of, name.strip())
            yield replace(total, steps=_steps(paths, given, place, total)) if total.can_calculate else total


def _total(paths: Paths, function: str, of: str, name: str) -> Total:
    """Of the chosen column if the function takes it, or else of the first that it takes."""
    takes = FUNCTIONS[function].takes
    fitting = {id_: path for id_, path in paths.items() if takes and takes(path.field)}
    path = fitting.get(of) or next(iter(fitting.values()), None)
    return Total(function if path else "count", path, name=name)


def _steps(paths: Paths, given: QueryDict, place: int, total: Total) -> tuple[tuple[str, Path], ...]:
    numbers = {id_: path for id_, path in paths.items() if path.field.kind.is_number}
    pairs = zip(given.getlist(f"step-{place}"), given.getlist(f"with-{place}"), strict=False)
    steps = _without(
        given, f"step-{place}", [(step, numbers[id_]) for step, id_ in pairs if step in STEPS and id_ in numbers]
    )
    if given.get("add") == f"step-{place}":
        used = {path.id for path in (total.path, *(path for _step, path in steps)) if path}
        steps.append(("times", numbers[min(numbers, key=used.__contains__)]))
    return tuple(steps[:MOST_STEPS])
