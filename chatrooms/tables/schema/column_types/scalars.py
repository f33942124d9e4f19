import re
from decimal import ROUND_HALF_UP, Context, Decimal, InvalidOperation
from typing import Any, ClassVar

from django.utils.translation import gettext_lazy, pgettext_lazy

from chatrooms.core.wording import lasting as _
from chatrooms.expressions import types
from chatrooms.tables.schema.column_types.base import BadValue, ColumnType, ValueRules

MAX_INTEGER = 2**63 - 1
DECIMAL_DIGITS = 38
MAX_SCALE = 18

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,4})?", re.ASCII)
_ROUNDING = Context(prec=DECIMAL_DIGITS, rounding=ROUND_HALF_UP)
_PLACES = [Decimal(1).scaleb(-scale) for scale in range(DECIMAL_DIGITS)]
_TRUTH = dict.fromkeys(("true", "yes", "y", "t", "1", "是"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0", "否"), False
)


def _exact_number(value: Any) -> Decimal | None:
    if isinstance(value, str):
        return Decimal(value) if _NUMBER.fullmatch(value.strip()) else None
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return None
    number = Decimal(repr(value) if isinstance(value, float) else value)
    return number if number.is_finite() else None


class Text(ColumnType):
    name = "text"
    label = gettext_lazy("Text")
    icon = "text"
    widget = "text"
    described_as = pgettext_lazy("plain words", "text")
    doc = "Any text. JSON: a string."
    sql_type = "text"
    schema: ClassVar = {"type": "string"}
    keys = ColumnType.keys | {"format"}
    plain_type = types.TEXT
    is_text = True
    free_text = True

    def from_json(self, value: Any, rules: ValueRules) -> str:
        if not isinstance(value, str):
            raise BadValue(_("must be text"))
        if "\x00" in value:
            raise BadValue(_("cannot hold a NUL character"))
        return value

    def read_text(self, text: str, rules: ValueRules) -> Any:
        return self.read(text, rules)


class Boolean(ColumnType):
    name = "boolean"
    label = gettext_lazy("Checkbox")
    icon = "checkbox"
    widget = "boolean"
    described_as = pgettext_lazy("plain words", "yes or no")
    doc = "Yes or no. JSON: true or false."
    sql_type = "boolean"
    schema: ClassVar = {"type": "boolean"}
    plain_type = types.BOOLEAN
    is_boolean = True

    def from_json(self, value: Any, rules: ValueRules) -> bool:
        if not isinstance(value, bool):
            raise BadValue(_("must be true or false"))
        return value

    def from_text(self, text: str, rules: ValueRules) -> bool:
        return self.from_json(_TRUTH.get(text.lower()), rules)

    def as_text(self, value: Any, rules: ValueRules) -> str:
        return "true" if value else "false"


class Integer(ColumnType):
    name = "integer"
    label = gettext_lazy("Whole number")
    icon = "hash"
    widget = "integer"
    described_as = pgettext_lazy("plain words", "a whole number")
    doc = "A 64-bit whole number. JSON: a number."
    sql_type = "bigint"
    schema: ClassVar = {"type": "integer"}
    keys = ColumnType.keys | {"format"}
    plain_type = types.INTEGER
    is_number = True

    def from_json(self, value: Any, rules: ValueRules) -> int:
        if type(value) is int and -MAX_INTEGER - 1 <= value <= MAX_INTEGER:
            return value
        return self._whole(None if isinstance(value, str) else _exact_number(value))

    def from_text(self, text: str, rules: ValueRules) -> int:
        return self._whole(_exact_number(text))

    def _whole(self, number: Decimal | None) -> int:
        if number is not None and not -MAX_INTEGER - 1 <= number <= MAX_INTEGER:
            raise BadValue(_("is too large for a 64-bit whole number"))
        if number is None or number != int(number):
            raise BadValue(_("must be a whole number"))
        return int(number)


class DecimalNumber(ColumnType):
    name = "decimal"
    label = gettext_lazy("Decimal number")
    icon = "hash"
    widget = "decimal"
    described_as = pgettext_lazy("plain words", "a number")
    doc = "An exact number with `scale` places (default 2). JSON: a string; a number is read too."
    schema: ClassVar = {"type": ["string", "number"]}
    keys = ColumnType.keys | {"scale", "format"}
    is_number = True

    def value_type(self, rules: ValueRules, link: types.LinkType | None) -> types.Type:
        return types.DecimalType(rules.scale)

    def storage(self, rules: ValueRules) -> str:
        return f"numeric({DECIMAL_DIGITS},{rules.scale})"

    def from_json(self, value: Any, rules: ValueRules) -> Decimal:
        number = _exact_number(value)
        if number is None:
            raise BadValue(_("must be a number such as 1200.50"))
        try:
            rounded = number.quantize(_PLACES[rules.scale], context=_ROUNDING)
        except InvalidOperation:
            digits = DECIMAL_DIGITS - rules.scale
            raise BadValue(
                _("must have at most {digits} digits before the decimal point").format(digits=digits)
            ) from None
        if rules.exact and rounded != number:
            raise BadValue(_("must have at most {scale} decimal places").format(scale=rules.scale))
        return rounded if rounded else rounded.copy_abs()

    def as_json(self, value: Any, rules: ValueRules) -> str:
        return f"{Decimal(value):.{rules.scale}f}"

    def from_log(self, value: Any, rules: ValueRules) -> Any:
        return str(value) if type(value) is int else value
