"""The types of values, and how each is held in SQL.

Empty is always SQL NULL: text is never ``''``. A list may be NULL or have no items.
"""

from dataclasses import dataclass, field

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop


@dataclass(frozen=True)
class Type:
    """A type's ``sql`` declares a variable of it; ``str()`` names it in a message."""

    @property
    def sql(self) -> str:
        return _SCALARS[type(self)][0]

    def __str__(self) -> str:
        return _(_SCALARS[type(self)][1])


@dataclass(frozen=True)
class TextType(Type):
    """Text. With ``options`` it is the value of a select."""

    options: tuple[str, ...] | None = None


@dataclass(frozen=True)
class BooleanType(Type):
    pass


@dataclass(frozen=True)
class IntegerType(Type):
    pass


@dataclass(frozen=True)
class DecimalType(Type):
    """An exact number, shown with at least ``scale`` places."""

    scale: int = 0


@dataclass(frozen=True)
class DateType(Type):
    pass


@dataclass(frozen=True)
class DatetimeType(Type):
    pass


@dataclass(frozen=True)
class UserType(Type):
    pass


@dataclass(frozen=True)
class AttachmentType(Type):
    """A list of files. ``sources`` holds each (table id, column id) that they may come from."""

    sources: frozenset[tuple[str, str]] = frozenset()


@dataclass(frozen=True)
class NullType(Type):
    """The type of ``null`` and of the items of ``[]``. It fits anywhere."""


@dataclass(frozen=True)
class UnknownType(Type):
    """The type of something already reported as wrong. It causes no further problems."""


@dataclass(frozen=True)
class LinkType(Type):
    """A record id. Following it reads the table as it stands."""

    table_id: str
    table_name: str = field(default="", compare=False)

    @property
    def sql(self) -> str:
        return "bigint"

    def __str__(self) -> str:
        return _("a link to {table_name}").format(table_name=self.table_name)


@dataclass(frozen=True)
class RowType(Type):
    """A snapshot of a row, held in its table's composite type. It is empty when its id is."""

    table_id: str
    table_name: str = field(compare=False)
    relation: str = field(compare=False)

    @property
    def sql(self) -> str:
        return self.relation

    @property
    def link(self) -> LinkType:
        return LinkType(self.table_id, self.table_name)

    def __str__(self) -> str:
        return _("a record of {table_name}").format(table_name=self.table_name)


@dataclass(frozen=True)
class ObjectType(Type):
    """Named values in one jsonb object, each in its JSON form."""

    fields: tuple[tuple[str, Type], ...]
    required: frozenset[str] = field(default=frozenset(), compare=False)

    @property
    def sql(self) -> str:
        return "jsonb"

    def __str__(self) -> str:
        return _("an object with {fields}").format(fields=", ".join(dict(self.fields)) or _("no fields"))


@dataclass(frozen=True)
class ListType(Type):
    """A native array. Its items are never lists."""

    item: Type
    multi_select: bool = field(default=False, compare=False)

    @property
    def sql(self) -> str:
        return f"{self.item.sql}[]"

    def __str__(self) -> str:
        return _("an empty list") if self.item == NULL else _("a list (each item is {item})").format(item=self.item)


_SCALARS: dict[type, tuple[str, str]] = {
    TextType: ("text", gettext_noop("text")),
    BooleanType: ("boolean", gettext_noop("a boolean")),
    IntegerType: ("bigint", gettext_noop("an integer")),
    DecimalType: ("numeric", gettext_noop("a decimal")),
    DateType: ("date", gettext_noop("a date")),
    DatetimeType: ("timestamptz", gettext_noop("a datetime")),
    UserType: ("uuid", gettext_noop("a user")),
    AttachmentType: ("jsonb", gettext_noop("an attachment")),
    NullType: ("text", "null"),
    UnknownType: ("text", "unknown"),
}

TEXT = TextType()
BOOLEAN = BooleanType()
INTEGER = IntegerType()
DECIMAL = DecimalType()
DATE = DateType()
DATETIME = DatetimeType()
USER = UserType()
ATTACHMENT = AttachmentType()
NULL = NullType()
UNKNOWN = UnknownType()


def unify(first: Type, second: Type) -> Type | None:
    """The narrowest type that holds both, or None. Repeated widening always settles."""
    if UNKNOWN in (first, second):
        return UNKNOWN
    if first == second:
        return first
    return _widened(first, second) or _widened(second, first)


def _widened(narrow: Type, wide: Type) -> Type | None:
    match narrow, wide:
        case (NullType(), _) | (IntegerType(), DecimalType()) | (DateType(), DatetimeType()):
            return wide
        case DecimalType(scale=first), DecimalType(scale=second):
            return DecimalType(max(first, second))
        case TextType(), TextType():
            return TEXT
        case AttachmentType(sources=some), AttachmentType(sources=others):
            return AttachmentType(some | others)
        case RowType(table_id=table_id), LinkType(table_id=linked) if table_id == linked:
            return wide
        case ListType(item=one), ListType(item=other):
            item = unify(one, other)
            return item and ListType(item)
    return None
