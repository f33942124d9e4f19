"""Text. Tests tell upper case from lower unless their names begin with i, and lengths count characters."""

from django.utils.translation import gettext_noop

from chatrooms.core.wording import Wording
from chatrooms.expressions import sql, types
from chatrooms.expressions.checking.comparisons import is_among
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.checking.conversion import as_text
from chatrooms.expressions.functions.lists import count
from chatrooms.expressions.functions.registry import ANY, INTEGER, TEXT, fit, function
from chatrooms.expressions.limits import MAX_REPLACED_CHARACTERS
from chatrooms.expressions.values import Term

_TOO_LONG = Wording(gettext_noop("replace may make at most {most} characters."))

_SPACES = sql.quote(" \t\r\n\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}")


@function(
    "text(value)",
    ANY,
    summary="The value as text: a user's name, a record's id, a local time, a list with commas.",
    example=("text(1.50)", "'1.50'"),
)
def _text(context: Context, value: Term) -> Term:
    return as_text(context, value)


@function(
    "len(text)",
    ANY,
    summary="How many characters it has, or how many items for a list.",
    example=("len('台北')", "2"),
)
def _len(context: Context, value: Term) -> Term:
    if isinstance(value.type, types.ListType):
        return count(context, value)
    return Term(f"coalesce(length({fit(context, value, TEXT).sql}), 0)::bigint", types.INTEGER, True)


@function("lower(text)", TEXT, summary="In lower case.", example=("lower('Ab')", "'ab'"), keeps_empty=True)
def _lower(context: Context, text: Term) -> Term:
    return Term(f"lower({text.sql})", types.TEXT, text.required)


@function("upper(text)", TEXT, summary="In upper case.", example=("upper('Ab')", "'AB'"), keeps_empty=True)
def _upper(context: Context, text: Term) -> Term:
    return Term(f"upper({text.sql})", types.TEXT, text.required)


@function("trim(text)", TEXT, summary="Without spaces at either end.", example=("trim(' a ')", "'a'"), keeps_empty=True)
def _trim(context: Context, text: Term) -> Term:
    return _possibly_blank(f"btrim({text.sql}, {_SPACES})")


@function(
    "contains(text, part)",
    ANY,
    ANY,
    summary="Whether the text holds the part, or a list holds the item. Case matters.",
    example=("contains('red tea', 'tea')", "true"),
    keeps_empty=True,
)
def _contains(context: Context, whole: Term, part: Term) -> Term:
    if isinstance(whole.type, types.ListType):
        return is_among(context, part, whole)
    whole, part = fit(context, whole, TEXT), fit(context, part, TEXT)
    return Term(f"(strpos({whole.sql}, {part.sql}) > 0)", types.BOOLEAN, loose=True)


@function(
    "starts_with(text, part)",
    TEXT,
    TEXT,
    summary="Whether the text begins with the part.",
    example=("starts_with('A-1', 'A')", "true"),
    keeps_empty=True,
)
def _starts_with(context: Context, text: Term, part: Term) -> Term:
    context.note_lookups(text)
    return Term(f"starts_with({text.sql}, {part.sql})", types.BOOLEAN, loose=True)


@function(
    "ends_with(text, part)",
    TEXT,
    TEXT,
    summary="Whether the text ends with the part.",
    example=("ends_with('A-1', 'A')", "false"),
    keeps_empty=True,
)
def _ends_with(context: Context, text: Term, part: Term) -> Term:
    return Term(f"starts_with(reverse({text.sql}), reverse({part.sql}))", types.BOOLEAN, loose=True)


def _register_caseless(name: str, test: str, summary: str, part: str) -> None:
    @function(
        f"{name}(text, {'other' if name == 'iequals' else 'part'})",
        TEXT,
        TEXT,
        summary=summary,
        example=(f"{name}('Red Tea', '{part}')", "true"),
        keeps_empty=True,
    )
    def caseless(context: Context, text: Term, other: Term) -> Term:
        return Term(test.format(f"lower({text.sql})", f"lower({other.sql})"), types.BOOLEAN, loose=True)


_register_caseless("iequals", "({} = {})", "Whether the two are the same but for case.", "red tea")
_register_caseless("icontains", "(strpos({}, {}) > 0)", "As `contains`, whatever the case.", "TEA")
_register_caseless("istarts_with", "starts_with({}, {})", "As `starts_with`, whatever the case.", "red")
_register_caseless("iends_with", "starts_with(reverse({}), reverse({}))", "As `ends_with`, whatever the case.", "tea")


@function(
    "replace(text, part, replacement)",
    TEXT,
    TEXT,
    TEXT,
    summary="The text with every occurrence of the part replaced.",
    example=("replace('a-b-c', '-', '')", "'abc'"),
)
def _replace(context: Context, text: Term, part: Term, replacement: Term) -> Term:
    replaced = context.answer(
        f"expr.replace({text.sql}, {part.sql}, {replacement.sql})",
        types.TEXT,
        _TOO_LONG(most=f"{MAX_REPLACED_CHARACTERS:,}"),
        "limit_exceeded",
    )
    return _possibly_blank(replaced.sql)


@function(
    "substring(text, start, length?)",
    TEXT,
    INTEGER,
    INTEGER,
    summary="Part of the text, counting from 1. Without `length`, the rest of it.",
    example=("substring('abcde', 2, 3)", "'bcd'"),
)
def _substring(context: Context, text: Term, start: Term, length: Term | None = None) -> Term:
    size = f", int4larger(expr.clamp({length.sql}), 0)" if length else ""
    return _possibly_blank(f"substr({text.sql}, expr.clamp({start.sql}){size})")


@function(
    "split(text, separator)",
    TEXT,
    TEXT,
    summary="The list of the pieces between separators.",
    example=("split('a,b', ',')", "['a', 'b']"),
)
def _split(context: Context, text: Term, separator: Term) -> Term:
    return Term(f"expr.split({text.sql}, coalesce({separator.sql}, ''))", types.ListType(types.TEXT))


def _possibly_blank(text_sql: str) -> Term:
    return Term(f"nullif({text_sql}, '')", types.TEXT)
