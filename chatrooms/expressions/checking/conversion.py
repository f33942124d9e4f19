"""Fits a value to the type that its place needs, or says why it does not fit."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime

from django.utils.translation import gettext as _

from chatrooms.expressions import formats, sql, types
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.problems import did_you_mean
from chatrooms.expressions.syntax.nodes import Literal, Node
from chatrooms.expressions.syntax.printer import text_literal
from chatrooms.expressions.types import DATE, DATETIME, INTEGER, NULL, UNKNOWN, Type
from chatrooms.expressions.values import FAILED, Term

MOMENTS = (DATE, DATETIME)

_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-](0\d|1[0-4]):[0-5]\d)?)?", re.ASCII)
_NUMBER = re.compile(r"-?\d{1,60}(\.(?P<places>\d{1,60}))?", re.ASCII)
_INTEGER_DIGITS = 18
_USER_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def literal_of(term: Term) -> str | None:
    """The text, when the term is a text literal or a query's input."""
    node = term.node
    if not isinstance(term.type, types.TextType):
        return None
    return node.value if isinstance(node, Literal) and isinstance(node.value, str) else term.given


def given_number(term: Term) -> Term:
    """A query's input as the number that it spells, since JSON carries a decimal as text. Any other is unchanged."""
    if not (term.given and (digits := _NUMBER.fullmatch(term.given))):
        return term
    if not digits["places"] and len(term.given) <= _INTEGER_DIGITS:
        return Term(f"({term.given})::bigint", INTEGER, True, term.node)
    return Term(f"({term.given})::numeric", types.DecimalType(len(digits["places"] or "")), True, term.node)


def convert(context: Context, term: Term, target: Type) -> Term:
    if UNKNOWN in (term.type, target):
        return FAILED
    converted = _converted(context, term, target)
    if converted is None:
        return context.mismatch(term, target, conversion_hint(term.type, target))
    return converted.at(term.node)


def condition_of(context: Context, node: Node) -> Term:
    """For a place where NULL means false."""
    term = convert(context, context.visit(node), types.BOOLEAN)
    return context.on_linked(term, lambda truth: replace(truth, loose=True))


def common_type(context: Context, terms: Sequence[Term]) -> Type:
    """The type that holds all of them. A text literal among dates is a date."""
    if any(term.type in MOMENTS for term in terms):
        terms = [moment_literal(context, term) for term in terms]
    common: Type = NULL
    for term in terms:
        wider = types.unify(common, term.type)
        if wider is None:
            hint = _("These values must all be of one type.")
            return context.mismatch(term, common, hint).type
        common = wider
    return common


def alike(context: Context, terms: Sequence[Term]) -> tuple[Type, list[Term]]:
    common = common_type(context, terms)
    return common, [convert(context, term, common) for term in terms]


def list_of(item: Type, elements: Sequence[Term]) -> Term:
    if any(element.type == UNKNOWN for element in elements):
        return FAILED
    array = f"ARRAY[{', '.join(element.sql for element in elements)}]::{item.sql}[]"
    may_be_large = sql.may_be_large(item) and not all(isinstance(element.node, Literal) for element in elements)
    return Term(
        f"expr.bounded({array})" if may_be_large else array,
        types.ListType(item),
        elements=tuple(elements),
        choices=tuple(choice for element in elements for choice in element.choices),
    )


def moment_literal(context: Context, term: Term) -> Term:
    """A text literal as the date or datetime that it spells. Any other term is unchanged."""
    text = literal_of(term)
    if text is None:
        return term
    if not _is_moment(text):
        hint = "Write '2026-03-01' or '2026-03-01T09:30'."
        return context.report(term.node, "invalid_date", _("'{text}' is not a date.").format(text=text), hint)
    if len(text) == len(date.min.isoformat()):
        return Term(f"{sql.quote(text)}::date", DATE, True, term.node)
    parsed = f"expr.parse_datetime({sql.quote(text)}, {sql.quote(context.time_zone)})"
    return Term(parsed, DATETIME, True, term.node)


def check_user_literal(context: Context, term: Term) -> None:
    if (text := literal_of(term)) and not _USER_ID.fullmatch(text):
        hint = _("Use a user id, $user, or a user's .name or .role.")
        context.report(term.node, "type_mismatch", _("'{text}' is not a user id.").format(text=text), hint)


def check_options(context: Context, term: Term, select: Type) -> None:
    """Reports each literal that the term may be and that the select does not offer."""
    select = select.item if isinstance(select, types.ListType) else select
    if not isinstance(select, types.TextType) or select.options is None:
        return
    for choice in term.choices:
        if isinstance(choice, Literal) and choice.value not in select.options:
            written = text_literal(str(choice.value))
            hint = did_you_mean(written, map(text_literal, select.options))
            context.report(
                choice, "unknown_option", _("{written} is not one of the options.").format(written=written), hint
            )


def as_text(context: Context, term: Term) -> Term:
    shown = term.type.item if isinstance(term.type, types.ListType) else term.type
    if isinstance(shown, types.ObjectType | types.AttachmentType):
        hint = _("Use one of its fields.") if isinstance(shown, types.ObjectType) else None
        return context.mismatch(term, _("a value that can be shown as text"), hint)
    return Term(formats.to_text(term, context.time_zone), types.TEXT)


def conversion_hint(source: Type, target: Type) -> str | None:
    match source, target:
        case types.DecimalType(), types.IntegerType():
            return _("Wrap it in round(…), floor(…) or ceil(…).")
        case types.ListType(), types.ListType():
            return None
        case types.ListType(), _:
            return _("Reduce the list with sum(…), count(…), first(…) or join(…).")
        case _, types.ListType():
            return _("A list is written in square brackets, such as [x].")
        case types.TextType(), types.IntegerType() | types.DecimalType():
            return _("Write a number without quotes, or read the text with number(…).")
        case types.TextType() | types.DatetimeType(), types.DateType() | types.DatetimeType():
            return _("Wrap it in date(…) or datetime(…).")
        case types.IntegerType() | types.DecimalType(), types.DateType() | types.DatetimeType():
            return _("Write a date in quotes, such as '2026-03-01'.")
        case types.RowType() | types.LinkType(), _:
            return _("Use one of its columns, or a record of the right table.")
        case _, types.RowType() | types.LinkType():
            return _("Use a record of that table, or compare one of its columns.")
        case _, types.TextType():
            return _("Wrap it in text(…).")
        case _, types.BooleanType():
            return _("Compare it with something, or write not is_empty(…).")
    return None


def _converted(context: Context, term: Term, target: Type) -> Term | None:
    match term.type, target:
        case types.NullType(), _:
            return Term(f"NULL::{target.sql}", target)
        case types.ListType(), types.ListType():
            return _converted_list(context, term, target)
        case types.TextType(), types.DateType() | types.DatetimeType() if literal_of(term):
            return convert(context, moment_literal(context, term), target)
        case types.TextType(), types.UserType():
            return _user_from_text(context, term)
        case types.DateType(), types.DatetimeType():
            midnight = f"({term.sql}::timestamp AT TIME ZONE {sql.quote(context.time_zone)})"
            return Term(midnight, target, term.required)
        case types.IntegerType(), types.DecimalType():
            return replace(term, sql=f"{term.sql}::numeric", type=target, hop=None)
        case types.IntegerType(), types.LinkType():
            return replace(term, type=target)
        case types.RowType(table_id=table_id), types.LinkType() if table_id == target.table_id:
            return Term(sql.identity(term), target, term.required)
        case types.LinkType() | types.IntegerType(), types.RowType() if term.type in (
            INTEGER,
            target.link,
        ):
            context.usage.read(target.table_id)
            source = context.sight.source(context.schema.table(target.table_id))
            found = f"SELECT _r FROM {source} _r WHERE _r.id = {sql.index_key(term.sql)}"
            return Term(f"({found})", target)
        case types.AttachmentType(), types.AttachmentType():
            return replace(term, type=types.unify(term.type, target) or target)
    same_kind = type(term.type) is type(target) and types.unify(term.type, target) is not None
    return replace(term, type=target) if same_kind else None


def _converted_list(context: Context, items: Term, target: types.ListType) -> Term | None:
    if items.elements is not None:
        return list_of(target.item, [convert(context, e, target.item) for e in items.elements])
    item = Term("_i.item", sql.item_type(items), node=items.node)
    converted = _converted(context, item, target.item)
    if converted is None:
        return None
    if converted.sql == item.sql:
        return replace(items, type=replace(target, item=converted.type))
    return sql.map_items(items, lambda _: converted)


def _user_from_text(context: Context, text: Term) -> Term:
    check_user_literal(context, text)
    company = sql.quote(context.schema.company_id)

    def find(text_sql: str) -> str:
        return (
            f"(SELECT _u.id FROM core_user _u WHERE _u.id = expr.parse_user({text_sql}) AND _u.company_id = {company})"
        )

    return context.reading(text, find, types.USER, "constraint_violation")


def _is_moment(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return bool(_ISO_MOMENT.fullmatch(text))
