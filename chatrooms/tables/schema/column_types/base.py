from dataclasses import dataclass
from typing import Any, ClassVar

from django.utils.translation import gettext as _

DEFAULT_SCALE = 2


class BadValue(ValueError):
    """A value that its type refuses. The message completes a sentence about the column."""

    def about(self, name: str) -> str:
        return _(_("{name} {complaint}.")).format(name=name, complaint=self)


@dataclass(frozen=True, slots=True)
class ValueRules:
    """What a column or an input adds to its type."""

    scale: int = DEFAULT_SCALE
    options: tuple[str, ...] = ()
    time_zone: str = "UTC"
    exact: bool = False
    """Refuse a decimal with more places than `scale`, instead of rounding it."""


class ColumnType:
    """One kind of value: how it is stored, read from outside and given back."""

    name: ClassVar[str]
    doc: ClassVar[str]
    sql_type: ClassVar[str]
    schema: ClassVar[dict[str, Any]]
    keys: ClassVar[frozenset[str]] = frozenset({"required", "unique", "default"})
    """The keys that a column of this type takes, beside its name and type."""
    writable: ClassVar[bool] = True
    stored: ClassVar[bool] = True
    free_text: ClassVar[bool] = False
    """Values may be too long for a B-tree."""

    def storage(self, rules: ValueRules) -> str:
        return self.sql_type

    def json_schema(self, rules: ValueRules) -> dict[str, Any]:
        return dict(self.schema)

    def read(self, value: Any, rules: ValueRules) -> Any:
        """Turn a JSON value into what psycopg stores, or None when it is empty."""
        if value is None or value == "":
            return None
        return self.from_json(value, rules)

    def read_text(self, text: str, rules: ValueRules) -> Any:
        """Like `read`, for a value written as text: a form field, or a cell being converted."""
        text = text.strip()
        return self.from_text(text, rules) if text else None

    def from_json(self, value: Any, rules: ValueRules) -> Any:
        raise BadValue(_("is filled in automatically and cannot be written"))

    def from_text(self, text: str, rules: ValueRules) -> Any:
        return self.from_json(text, rules)

    def to_json(self, value: Any, rules: ValueRules) -> Any:
        return None if value is None else self.as_json(value, rules)

    def as_json(self, value: Any, rules: ValueRules) -> Any:
        return value

    def to_text(self, value: Any, rules: ValueRules) -> str:
        """The text that `read_text` turns back into this value."""
        return "" if value is None else self.as_text(value, rules)

    def as_text(self, value: Any, rules: ValueRules) -> str:
        return str(self.as_json(value, rules))

    def check_sql(self, column: str, options_sql: str) -> str | None:
        """A condition that the database enforces on every stored value."""
        return None
