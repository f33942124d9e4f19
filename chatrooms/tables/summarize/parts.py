"""A summary's groups and totals as people pick them, and the expressions that they stand for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from chatrooms.expressions import parse, print_expression
from chatrooms.tables.pages.fields import Field
from chatrooms.tables.summarize.paths import Path

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

UNITS = {
    "day": (_("by day"), _("Day")),
    "week": (_("by week"), _("Week")),
    "month": (_("by month"), _("Month")),
    "quarter": (_("by quarter"), _("Quarter")),
    "year": (_("by year"), _("Year")),
}
"""Each one's label, and the name of its column in the result."""


@dataclass(frozen=True)
class Function:
    label: "StrOrPromise"
    name: "StrOrPromise"
    """The name of the function's column in the result."""
    expression: str
    takes: Callable[[Field], bool] | None


def _is_number(field: Field) -> bool:
    return field.kind.is_number


FUNCTIONS = {
    "count": Function(_("Number of records"), _("Records"), "count($rows)", None),
    "sum": Function(_("Sum of"), _("Total {column}"), "sum({values})", _is_number),
    "avg": Function(_("Average of"), _("Average {column}"), "avg({values})", _is_number),
    "median": Function(_("Median of"), _("Median {column}"), "median({values})", _is_number),
    "min": Function(_("Lowest of"), _("Lowest {column}"), "min({values})", lambda field: field.kind.is_ordered),
    "max": Function(_("Highest of"), _("Highest {column}"), "max({values})", lambda field: field.kind.is_ordered),
    "distinct": Function(
        _("Number of different"),
        _("Different {column}"),
        "count_distinct({values})",
        lambda field: not field.kind.is_list,
    ),
}

# What is added or taken off counts as 0 when it is empty, so that a line with no discount is still a sale.
STEPS: dict[str, tuple["StrOrPromise", str, str]] = {
    "times": (_("× times"), "{a} × {b}", "({a}) * {b}"),
    "over": (_("÷ divided by"), "{a} ÷ {b}", "({a}) / {b}"),
    "plus": (_("+ plus"), "({a} + {b})", "coalesce({a}, 0) + coalesce({b}, 0)"),
    "minus": (_("− minus"), "({a} − {b})", "coalesce({a}, 0) - coalesce({b}, 0)"),
    "less_share": (_("less a rate, as 0.15"), "{a} × (1 − {b})", "({a}) * (1 - coalesce({b}, 0))"),
    "less_percent": (_("less a percentage, as 15"), "{a} × (1 − {b}%)", "({a}) * (1 - coalesce({b}, 0) / 100)"),
    "plus_share": (_("plus a rate, as 0.15"), "{a} × (1 + {b})", "({a}) * (1 + coalesce({b}, 0))"),
    "plus_percent": (_("plus a percentage, as 15"), "{a} × (1 + {b}%)", "({a}) * (1 + coalesce({b}, 0) / 100)"),
}
"""Each one's label, how a name writes it, and its expression. They are worked out from the first to the last."""


@dataclass(frozen=True)
class Formula:
    """A group or total that the lists cannot express. It came with a saved query, and is kept as it is."""

    expression: str
    name: str

    @property
    def usual_name(self) -> str:
        return gettext("Formula")


@dataclass(frozen=True)
class Group:
    path: Path
    unit: str
    name: str

    @classmethod
    def of(cls, path: Path, unit: str = "", name: str = "") -> "Group":
        return cls(path, (unit if unit in UNITS else "month") if path.field.kind.has_date else "", name)

    @property
    def usual_name(self) -> str:
        return str(UNITS[self.unit][1]) if self.unit else self.path.field.name

    @property
    def expression(self) -> str:
        value = f"$row.{self.path.id}"
        if self.unit == "day":
            return f"date({value})" if self.path.field.kind.has_time else value
        return f"start_of({value}, '{self.unit}')" if self.unit else value


@dataclass(frozen=True)
class Total:
    function: str
    path: Path | None = None
    steps: tuple[tuple[str, Path], ...] = ()
    name: str = ""

    @property
    def can_calculate(self) -> bool:
        return bool(self.path and self.path.field.kind.is_number and self.function != "distinct")

    @property
    def usual_name(self) -> str:
        column = self.path.field.name if self.path else ""
        for step, path in self.steps:
            column = STEPS[step][1].format(a=column, b=path.field.name)
        return str(FUNCTIONS[self.function].name).format(column=column)

    @property
    def expression(self) -> str:
        values = f"$rows.{self.path.id}" if self.path else ""
        if self.path and self.steps:
            value = f"$item.{self.path.id}"
            for step, path in self.steps:
                value = STEPS[step][2].format(a=value, b=f"$item.{path.id}")
            values = f"map($rows, {print_expression(parse(value))})"
        return FUNCTIONS[self.function].expression.format(values=values)
