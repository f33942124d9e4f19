"""Dates and datetimes, in the company's time zone."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.wording import Wording
from chatrooms.expressions import sql, types
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.checking.conversion import convert, literal_of
from chatrooms.expressions.functions.date_formats import postgres_format
from chatrooms.expressions.functions.registry import ANY, INTEGER, MOMENT, TEXT, fit, function
from chatrooms.expressions.problems import ProblemError, did_you_mean
from chatrooms.expressions.types import DATE, DATETIME
from chatrooms.expressions.values import FAILED, Term

_NO_SUCH_DATE = Wording(gettext_noop("There is no such date."))
_OUT_OF_YEARS = Wording(gettext_noop("The date would be outside the years 1 to 9999."))

_SECONDS = {"minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
PERIODS = ("day", "week", "month", "quarter", "year")
# These measure elapsed time. Longer units follow the wall clock across daylight saving.
_ELAPSED = ("minute", "hour")


@function(
    "date(value or year, month?, day?)",
    ANY,
    INTEGER,
    INTEGER,
    summary="The local date of a datetime or of ISO text, or a date made from three numbers.",
    example=("date(2026, 3, 1)", "'2026-03-01'"),
)
def _date(context: Context, value: Term, *rest: Term) -> Term:
    if len(rest) == 1:
        hint = _("Write date(value) or date(year, month, day).")
        raise ProblemError("wrong_arguments", _("date cannot take 2 arguments."), hint)
    if rest:
        parts = ", ".join(context.operand(p).sql for p in (fit(context, value, INTEGER), *rest))
        return context.answer(f"expr.make_date({parts})", DATE, _NO_SUCH_DATE())
    moment = _moment(context, value)
    return FAILED if moment.type == types.UNKNOWN else sql.local_date(moment, context.time_zone)


@function(
    "datetime(value)",
    ANY,
    summary="The datetime that ISO text spells, or the start of a date.",
    example=("text(datetime('2026-03-01T09:30'))", "'2026-03-01 09:30'"),
)
def _datetime(context: Context, value: Term) -> Term:
    return convert(context, _moment(context, value), DATETIME)


def _register_part(name: str, field: str, summary: str, example: int) -> None:
    @function(
        f"{name}(date)",
        MOMENT,
        summary=summary,
        example=(f"{name}('2026-03-01T09:30')", str(example)),
        keeps_empty=True,
    )
    def part(context: Context, moment: Term) -> Term:
        clock = sql.wall_clock(moment, context.time_zone)
        # `extract` gives a numeric, which is slower.
        number = f"date_part('{field}', {clock})::bigint"
        return Term(number, types.INTEGER, moment.required, year_of=moment if name == "year" else None)


_register_part("year", "year", "Its year.", 2026)
_register_part("quarter", "quarter", "Its quarter, from 1 to 4.", 1)
_register_part("month", "month", "Its month, from 1 to 12.", 3)
_register_part("week", "week", "Its ISO week of the year, from 1 to 53.", 9)
_register_part("day", "day", "Its day of the month.", 1)
_register_part("weekday", "isodow", "Its day of the week: Monday is 1 and Sunday is 7.", 7)
_register_part("hour", "hour", "Its hour, from 0 to 23.", 9)
_register_part("minute", "minute", "Its minute, from 0 to 59.", 30)


@function(
    "start_of(date, unit)",
    MOMENT,
    TEXT,
    summary="The first day of its 'week' (Monday), 'month', 'quarter' or 'year', or with 'day' its date.",
    example=("start_of('2026-03-18T09:30', 'quarter')", "'2026-01-01'"),
)
def _start_of(context: Context, moment: Term, unit: Term) -> Term:
    name = _unit(unit, PERIODS)
    if name == "day":
        return sql.local_date(moment, context.time_zone)
    return Term(f"date_trunc('{name}', {sql.wall_clock(moment, context.time_zone)})::date", DATE, moment.required)


@function(
    "date_add(date, n, unit)",
    MOMENT,
    INTEGER,
    TEXT,
    summary="Moves by `n` of 'minute', 'hour', 'day', 'week', 'month', 'quarter' or 'year'. Month ends clamp.",
    example=("date_add('2026-01-31', 1, 'month')", "'2026-02-28'"),
)
def _date_add(context: Context, moment: Term, amount: Term, unit: Term) -> Term:
    name = _unit(unit)
    moment, amount = context.operand(moment), context.operand(amount)
    zone = context.time_zone
    if name in _ELAPSED:
        moment, zone = convert(context, moment, DATETIME), "UTC"
    shifted = f"expr.shift({sql.wall_clock(moment, zone)}, {amount.sql}, {step_sql(name)})"
    moved = f"{shifted}::date" if moment.type == DATE else f"({shifted} AT TIME ZONE {sql.quote(zone)})"
    return context.answer(moved, moment.type, _OUT_OF_YEARS())


@function(
    "date_diff(end, start, unit)",
    MOMENT,
    MOMENT,
    TEXT,
    summary="How many whole units lie from `start` to `end`; negative when `end` is earlier.",
    example=("date_diff('2026-03-01', '2026-02-01', 'day')", "28"),
)
def _date_diff(context: Context, end: Term, start: Term, unit: Term) -> Term:
    name = _unit(unit)
    moments, zone = [context.operand(end), context.operand(start)], context.time_zone
    if name in _ELAPSED:
        moments, zone = [convert(context, moment, DATETIME) for moment in moments], "UTC"
    elif end.type != start.type:
        moments = [sql.local_date(moment, zone) for moment in moments]
    later, earlier = (sql.wall_clock(moment, zone) for moment in moments)
    if name in _MONTHS:
        difference = f"(expr.months_between({later}, {earlier}) / {_MONTHS[name]})"
    else:
        difference = f"div(extract(epoch FROM {later} - {earlier}), {_SECONDS[name]})::bigint"
    return Term(difference, types.INTEGER, all(moment.required for moment in moments))


@function(
    "format_date(date, format)",
    MOMENT,
    TEXT,
    summary="As text, with YYYY YY MMMM MMM MM M DD D dddd ddd HH H hh h mm ss A. Words go in [].",
    example=("format_date('2026-03-01', 'YYYY年M月D日')", "'2026年3月1日'"),
)
def _format_date(context: Context, moment: Term, format: Term) -> Term:
    written = literal_of(format)
    if written is None:
        return context.mismatch(format, "a format in quotes, such as 'YYYY-MM-DD'")
    clock = sql.wall_clock(moment, context.time_zone)
    return Term(f"nullif(to_char({clock}, {sql.quote(postgres_format(written))}), '')", types.TEXT)


def step_sql(unit: str) -> str:
    """One unit as an interval."""
    return "'3 month'" if unit == "quarter" else f"'1 {unit}'"


def _moment(context: Context, value: Term) -> Term:
    if not isinstance(value.type, types.TextType) or literal_of(value):
        return fit(context, value, MOMENT)
    zone = sql.quote(context.time_zone)
    return context.reading(value, lambda text: f"expr.parse_datetime({text}, {zone})", DATETIME)


def _unit(unit: Term, known: tuple[str, ...] = (*_SECONDS, *_MONTHS)) -> str:
    name = literal_of(unit) or ""
    if name not in known:
        hint = did_you_mean(f"'{name}'", (f"'{each}'" for each in known))
        raise ProblemError("unknown_unit", _("The unit must be a known one, in quotes."), hint)
    return name
