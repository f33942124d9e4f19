"""Filter conditions that people pick from lists, and the expressions that they stand for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from chatrooms.core.models import User
from chatrooms.core.web.pages import FieldErrors
from chatrooms.expressions import text_literal
from chatrooms.tables.notation.typed import read_typed
from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.pages.grid.periods import PERIODS
from chatrooms.tables.reads.records import link_labels
from chatrooms.tables.schema.column_types import COLUMN_TYPES, BadValue, ColumnType, ValueRules
from chatrooms.tables.schema.column_types.scalars import MAX_SCALE

OPERATORS: dict[str, tuple[Any, str]] = {
    "contains": (_("contains"), "contains(lower({column}), lower({value}))"),
    "lacks": (_("does not contain"), "not contains(lower({column}), lower({value}))"),
    "is": (_("is"), "{column} = {value}"),
    "is_not": (_("is not"), "{column} != {value}"),
    "exactly": (_("is exactly"), "{column} = {value}"),
    "over": (_("is more than"), "{column} > {value}"),
    "at_least": (_("is at least"), "{column} >= {value}"),
    "under": (_("is less than"), "{column} < {value}"),
    "at_most": (_("is at most"), "{column} <= {value}"),
    "before": (_("is before"), "{column} < {value}"),
    "after": (_("is after"), "{column} > {value}"),
    "since": (_("is on or after"), "{column} >= {value}"),
    "until": (_("is on or before"), "{column} <= {value}"),
    "within": (_("is within"), "{column} >= {value} and {column} < {end}"),
    "has": (_("includes"), "contains({column}, {value})"),
    "has_not": (_("does not include"), "not contains({column}, {value})"),
    "checked": (_("is checked"), "{column}"),
    "unchecked": (_("is not checked"), "not {column}"),
    "empty": (_("is empty"), "is_empty({column})"),
    "filled": (_("is not empty"), "not is_empty({column})"),
}
# Typed text is compared whatever its case, as "contains" does.
_FOR_TEXT = {"is": "iequals({column}, {value})", "is_not": "not iequals({column}, {value})"}


def operators_of(field: Field) -> tuple[str, ...]:
    if field.kind.is_boolean:
        return ("checked", "unchecked")
    can_compare = not field.kind.holds_link or field.target
    return (*(_comparisons(field.kind) if can_compare else ()), "empty", "filled")


def _comparisons(kind: ColumnType) -> tuple[str, ...]:
    if kind.is_text:
        return ("contains", "lacks", "is", "is_not", "exactly")
    if kind.is_number:
        return ("is", "is_not", "over", "at_least", "under", "at_most")
    if kind.has_date:
        return ("is", "before", "after", "since", "until", "within")
    if kind.is_list:
        return ("has", "has_not") if kind.has_options else ()
    return ("is", "is_not")


@dataclass(frozen=True)
class Condition:
    sheet: Sheet
    field: Field
    operator: str
    value: str
    through: str = ""
    """The ids of the links that lead from `$row` to the sheet, each followed by a dot."""

    @classmethod
    def of(cls, sheet: Sheet, field: Field, operator: str = "", value: str = "", through: str = "") -> "Condition":
        allowed = operators_of(field)
        operator = operator if operator in allowed else allowed[0]
        # The value may be left over from another operator.
        if field.kind.has_date and (operator == "within") != (value in PERIODS):
            value = "this_month" if operator == "within" else ""
        return cls(sheet, field, operator, value, through)

    @property
    def path(self) -> str:
        return self.through + self.field.id

    @property
    def options(self) -> list[tuple[str, str]]:
        """The values to choose from, with their labels, if there is a fixed list of them."""
        if self.operator == "within":
            return [(name, str(period.label)) for name, period in PERIODS.items()]
        return [(option, option) for option in self.field.column.options]

    @property
    def operators(self) -> list[tuple[str, str]]:
        return [(name, OPERATORS[name][0]) for name in operators_of(self.field)]

    @property
    def takes_value(self) -> bool:
        return "{value}" in OPERATORS[self.operator][1]

    @property
    def is_complete(self) -> bool:
        return bool(self.value.strip()) or not self.takes_value

    @property
    def expression(self) -> str:
        by_id = self.takes_value and self.field.kind.shown_by_name
        column = f"$row.{self.path}{'.id' if by_id else ''}"
        if self.operator == "within":
            period = PERIODS[self.value]
            return OPERATORS[self.operator][1].format(column=column, value=period.start, end=period.end)
        if self.takes_value and self.field.column.options and self.value not in self.field.column.options:
            # An address can outlive an option, and no record has one that is gone.
            return "true" if self.operator in ("is_not", "has_not") else "false"
        pattern = (self.field.kind.is_text and _FOR_TEXT.get(self.operator)) or OPERATORS[self.operator][1]
        return pattern.format(column=column, value=self._literal() if self.takes_value else "")

    @property
    def choices_url(self) -> str:
        return f"{self.sheet.url}/columns/{self.field.id}/choices"

    @property
    def value_label(self) -> str:
        if not (self.takes_value and self.is_complete):
            return ""
        if self.field.target:
            record_id = self._read("link")
            return link_labels(self.sheet.access, self.field.target.id, [record_id]).get(record_id, f"#{record_id}")
        if self.field.kind.holds_user:
            user = User.objects.filter(company_id=self.sheet.access.company_id, id=self._read("user")).first()
            return user.name if user else "?"
        return str(PERIODS[self.value].label) if self.operator == "within" else self.value

    @property
    def plain_value(self) -> Any:
        """The value as JSON has it."""
        kind = self.field.kind
        if kind.is_number or kind.holds_link:
            return self._read("decimal" if kind.is_number else "link")
        return str(self._read("date" if kind.has_date else "user")) if kind.has_date or kind.holds_user else self.value

    def __str__(self) -> str:
        return f"{self.field.name} {OPERATORS[self.operator][0]} {self.value_label}".strip()

    def _literal(self) -> str:
        kind = self.field.kind
        if kind.is_number:
            return f"{self._read('decimal'):f}".rstrip("0").rstrip(".")
        if kind.has_date:
            return f"date('{self._read('date')}')"
        if kind.holds_link:
            return str(self._read("link"))
        if kind.holds_user:
            return f"'{self._read('user')}'"
        return text_literal(self.value)

    def _read(self, type_name: str) -> Any:
        field = self.field
        places = field.column.scale if field.kind.has_scale else 0
        try:
            return read_typed(COLUMN_TYPES[type_name], self.value, ValueRules(MAX_SCALE), field.format, places)
        except BadValue as error:
            raise FieldErrors({"conditions": error.about(self.field.name)}) from None


def combined(conditions: Iterable[Condition], match_any: bool, formula: str) -> str:
    """One expression for the conditions that are complete, and a formula that must hold as well."""
    picked = (" or " if match_any else " and ").join(f"({each.expression})" for each in conditions if each.is_complete)
    return f"({formula}) and ({picked})" if picked and formula else picked or formula


def being_edited(conditions: Iterable[Condition], given: QueryDict) -> list[Condition]:
    """A form's rows, after one was removed or given another column."""
    before = dict(enumerate(given.getlist("was")))
    return [
        each
        if before.get(place, each.path) == each.path
        else Condition.of(each.sheet, each.field, through=each.through)
        for place, each in enumerate(conditions)
        if str(place) != given.get("remove")
    ]
