from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar

from chatrooms.core.wording import lasting as _
from chatrooms.expressions import types

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

DEFAULT_SCALE = 2


class BadValue(ValueError):
    """A value that its type refuses. The message completes a sentence about the column."""

    def about(self, name: str) -> str:
        return _("{name} {complaint}.").format(name=name, complaint=self)


@dataclass(frozen=True, slots=True)
class ValueRules:
    """What a column or an input adds to its type."""

    scale: int = DEFAULT_SCALE
    options: tuple[str, ...] = ()
    time_zone: str = "UTC"
    exact: bool = False
    """Refuse a decimal with more places than `scale`, instead of rounding it."""


class Target(Enum):
    """What a value that refers to something else refers to."""

    RECORD = "record"
    USER = "user"
    FILES = "files"


class ColumnType:
    """One kind of value: how it is stored, read from outside and given back.

    Search, import, export, filters and inputs decide by the attributes below, so a new type joins them by saying
    what it is.
    """

    name: ClassVar[str]
    label: ClassVar["StrOrPromise"]
    icon: ClassVar[str]
    widget: ClassVar[str]
    """The control and the cell that templates and scripts draw for it."""
    described_as: ClassVar["StrOrPromise"]
    """What a command's plain words call an input of this type."""
    doc: ClassVar[str]
    sql_type: ClassVar[str]
    plain_type: ClassVar[types.Type]
    """Its type in expressions, before the column's own settings narrow it."""
    schema: ClassVar[dict[str, Any]]
    keys: ClassVar[frozenset[str]] = frozenset({"required", "unique", "default"})
    """The keys that a column of this type takes, beside its name and type."""
    writable: ClassVar[bool] = True
    stored: ClassVar[bool] = True
    numbered: ClassVar[bool] = False
    """Each new record takes the next value of the column's counter."""

    is_text: ClassVar[bool] = False
    """Values are strings that stand for themselves, unlike options and ids."""
    free_text: ClassVar[bool] = False
    """People type it, at any length, so values may be too long for a B-tree."""
    is_number: ClassVar[bool] = False
    is_boolean: ClassVar[bool] = False
    has_date: ClassVar[bool] = False
    has_time: ClassVar[bool] = False
    is_list: ClassVar[bool] = False
    refers_to: ClassVar[Target | None] = None

    def __init__(self) -> None:
        # These follow from the above. They are attributes because loops over cells read them.
        self.has_scale = "scale" in self.keys
        self.has_options = "options" in self.keys
        self.is_whole_number = self.is_number and not self.has_scale
        self.is_single_choice = self.has_options and not self.is_list
        self.is_ordered = self.is_number or self.has_date
        self.has_length = self.free_text or self.is_list
        self.holds_link = self.refers_to is Target.RECORD
        self.holds_user = self.refers_to is Target.USER
        self.holds_files = self.refers_to is Target.FILES
        self.shown_by_name = self.holds_link or self.holds_user
        self.can_name_record = self.is_text or self.is_whole_number or self.is_single_choice
        self.can_be_label = self.can_name_record or (self.has_date and not self.has_time)
        self.importable = self.writable and not self.holds_files

    def value_type(self, rules: ValueRules, link: types.LinkType | None) -> types.Type:
        """Its type in expressions. `link` is to the table that the column names, if it names one."""
        return self.plain_type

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

    def from_log(self, value: Any, rules: ValueRules) -> Any:
        """The JSON form of a value as PostgreSQL logged it, which may be from before the column had this type."""
        return value

    def check_sql(self, column: str, options_sql: str) -> str | None:
        """A condition that the database enforces on every stored value."""
        return None
