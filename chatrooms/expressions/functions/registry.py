"""One definition per function, from which its checks, SQL and documentation follow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.expressions import types
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.checking.conversion import MOMENTS, conversion_hint, convert, given_number, moment_literal
from chatrooms.expressions.checking.operators import is_number
from chatrooms.expressions.problems import ProblemError, did_you_mean
from chatrooms.expressions.syntax.nodes import Call, Node
from chatrooms.expressions.values import FAILED, Term


@dataclass(frozen=True)
class Kind:
    """What a parameter takes. A ``null`` argument becomes the ``usual`` type."""

    description: str
    accepts: Callable[[types.Type], bool]
    usual: types.Type


ANY = Kind(gettext_noop("any value"), lambda _: True, types.NULL)
CONDITION = Kind(gettext_noop("a condition"), lambda type: type == types.BOOLEAN, types.BOOLEAN)
TEXT = Kind(gettext_noop("text"), lambda type: isinstance(type, types.TextType), types.TEXT)
INTEGER = Kind(gettext_noop("an integer"), lambda type: type == types.INTEGER, types.INTEGER)
NUMBER = Kind(gettext_noop("a number"), is_number, types.INTEGER)
MOMENT = Kind(gettext_noop("a date or datetime"), lambda type: type in MOMENTS, types.DATE)
LIST = Kind(gettext_noop("a list"), lambda type: isinstance(type, types.ListType), types.ListType(types.NULL))
# Reaches the function as syntax, for it to compile with `$item` in scope.
PER_ITEM = Kind("an expression of $item", lambda _: True, types.NULL)
# Reaches it as syntax too, since a minus sign before it is a direction.
ORDER = Kind("a value to sort by", lambda _: True, types.NULL)


@dataclass(frozen=True)
class Function:
    """In ``signature``, ``name?`` is optional and a final ``…`` repeats the last parameter."""

    signature: str
    kinds: tuple[Kind, ...]
    summary: str
    example: str
    result: str
    build: Callable[..., Term]
    keeps_empty: bool
    """True if an empty first argument gives empty or false. Only tests may have further arguments: see `Hop`."""

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0]

    @property
    def family(self) -> str:
        return self.build.__module__.rpartition(".")[2]

    def takes(self, count: int) -> bool:
        least = len(self.kinds) - self.signature.count("?")
        return count >= least and (count <= len(self.kinds) or "…" in self.signature)

    def kind_at(self, position: int) -> Kind:
        return self.kinds[min(position, len(self.kinds) - 1)]


FUNCTIONS: dict[str, Function] = {}

_UNITS = ("minute", "hour", "day", "week", "month", "quarter", "year")

# Names that other languages use for these functions.
_KNOWN_AS = {
    "$now": ("now", "current_timestamp"),
    "$today": ("today", "current_date"),
    "len": ("length", "char_length"),
    "count": ("size",),
    "coalesce": ("ifnull", "nvl", "default"),
    "is_empty": ("is_null", "isnull", "isblank", "empty"),
    "text": ("str", "string", "to_string", "to_char"),
    "number": ("int", "float", "decimal", "to_number", "value"),
    "avg": ("average", "mean"),
    "substring": ("left", "right", "mid", "slice"),
    "distinct": ("unique",),
    "any": ("exists", "some"),
    "all": ("every",),
    "date_diff": ("days_between", "datediff", "age", "timestampdiff"),
    "date_add": ("add_days", "date_sub", "dateadd", "interval"),
    "start_of": ("date_trunc", "trunc", "startof", "start_of_month", "start_of_week", "start_of_year"),
    "year(date), quarter(date), month(date), week(date), day(date) or weekday(date)": ("extract", "date_part"),
    "weekday": ("dow", "dayofweek", "day_of_week"),
    "format_date": ("strftime", "date_format"),
    "icontains": ("like", "ilike"),
    "if(a = b, null, a). Division by zero is empty already": ("nullif",),
    "if": ("iif", "case", "switch"),
    "join": ("string_agg", "group_concat"),
    "count(filter(list, condition))": ("countif", "count_if"),
    "sum(map(filter(list, condition), value))": ("sumif", "sum_if"),
    "count_distinct": ("countd", "distinct_count", "nunique"),
    "median": ("percentile_cont", "percentile"),
    "previous": ("lag", "prev"),
    "previous(value, -order)": ("lead", "next"),
    "running_total": ("cumsum", "running_sum", "cumulative_sum"),
    "share": ("percent_of_total", "ratio_to_report"),
    "date_add(date_add(start_of(date, 'month'), 1, 'month'), -1, 'day')": ("end_of", "eomonth", "last_day"),
    "lookup": ("vlookup", "xlookup"),
    "records": ("table", "select", "from"),
    "min": ("least",),
    "max": ("greatest",),
}

# What is usually meant by a call with this many arguments.
_MEANT = {
    ("any", 1): "not is_empty(list)",
    ("related", 1): "related($row, 'Table')",
    ("related", 3): "related($row, 'Table.Link')",
}

_Build = TypeVar("_Build", bound=Callable[..., Term])


def function(
    signature: str, *kinds: Kind, summary: str, example: tuple[str, str], keeps_empty: bool = False
) -> Callable[[_Build], _Build]:
    """Registers a function. ``example`` is an expression and its result, both run as a test."""

    def register(build: _Build) -> _Build:
        entry = Function(signature, kinds, summary, *example, build, keeps_empty)
        FUNCTIONS[entry.name] = entry
        return build

    return register


def call(context: Context, node: Call) -> Term:
    """Raises ProblemError."""
    entry = FUNCTIONS.get(node.name)
    if entry is None:
        raise ProblemError(
            "unknown_function", _("There is no function {name}.").format(name=node.name), _hint(node.name)
        )
    if not entry.takes(len(node.arguments)):
        message = _("{name} cannot take {count} argument(s).").format(name=node.name, count=len(node.arguments))
        raise ProblemError("wrong_arguments", message, _usage_hint(entry, node))
    if "unit" in entry.signature and getattr(node.arguments[0], "value", None) in _UNITS:
        raise ProblemError("wrong_arguments", _("The unit comes last."), _usage_hint(entry, node))
    arguments = [
        argument if entry.kind_at(position) in (PER_ITEM, ORDER) else context.value_of(argument)
        for position, argument in enumerate(node.arguments)
    ]
    return apply(context, entry, arguments)


def apply(context: Context, entry: Function, arguments: Sequence[Term | Node]) -> Term:
    fitted = [
        fit(context, argument, entry.kind_at(position)) if isinstance(argument, Term) else argument
        for position, argument in enumerate(arguments)
    ]
    if any(isinstance(each, Term) and each.type == types.UNKNOWN for each in fitted):
        return FAILED
    first, *rest = fitted
    if entry.keeps_empty and isinstance(first, Term):
        return context.on_linked(first, lambda there: entry.build(context, there, *rest))
    return entry.build(context, *fitted)


def fit(context: Context, term: Term, kind: Kind) -> Term:
    if term.type == types.NULL:
        return convert(context, term, kind.usual)
    if kind is MOMENT:
        term = moment_literal(context, term)
    elif kind in (INTEGER, NUMBER):
        term = given_number(term)
    if term.type == types.UNKNOWN or kind.accepts(term.type):
        return term
    return context.mismatch(term, _(kind.description), conversion_hint(term.type, kind.usual))


def _usage_hint(entry: Function, node: Call) -> str:
    if entry.kinds == (LIST,) and len(node.arguments) == 2:
        each = "filter(list, condition)" if entry.name == "count" else "map(list, value)"
        return f"Write {entry.name}({each})."
    return f"Write {_MEANT.get((entry.name, len(node.arguments)), entry.signature)}."


def _hint(name: str) -> str | None:
    for ours, theirs in _KNOWN_AS.items():
        if name in theirs:
            return f"Write {FUNCTIONS[ours].signature if ours in FUNCTIONS else ours}."
    return did_you_mean(name, FUNCTIONS)
