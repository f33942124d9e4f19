"""The ways in which the grid can total a column."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

from chatrooms.tables.pages.fields import Field
from chatrooms.tables.schema.column_types import ColumnType

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class Total:
    label: "StrOrPromise"
    expression: str
    takes: Callable[[ColumnType], bool]
    counts: bool = False
    """Whether it is a number of things, and not a value like the column's own."""


TOTALS = {
    "sum": Total(_("Sum"), "sum($rows.{column})", lambda kind: kind.is_number),
    "avg": Total(_("Average"), "avg($rows.{column})", lambda kind: kind.is_number),
    "min": Total(_("Lowest"), "min($rows.{column})", lambda kind: kind.is_ordered),
    "max": Total(_("Highest"), "max($rows.{column})", lambda kind: kind.is_ordered),
    "checked": Total(_("Ticked"), "count(filter($rows, $item.{column}))", lambda kind: kind.is_boolean, True),
    "filled": Total(
        _("Filled in"), "count(filter($rows, not is_empty($item.{column})))", lambda kind: not kind.is_boolean, True
    ),
    "distinct": Total(
        _("Different values"),
        "count_distinct($rows.{column})",
        lambda kind: not (kind.is_list or kind.is_boolean),
        True,
    ),
}


def totals_for(field: Field) -> list[str]:
    return [name for name, total in TOTALS.items() if total.takes(field.kind)]
