"""When a cron expression next falls due in a time zone."""

import re
from bisect import bisect_right
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.errors.common import INVALID_REQUEST

FIELDS = gettext_noop("minute, hour, day of month, month and day of week")

_SHORTHANDS = {
    "@HOURLY": "0 * * * *",
    "@DAILY": "0 0 * * *",
    "@MIDNIGHT": "0 0 * * *",
    "@WEEKLY": "0 0 * * 0",
    "@MONTHLY": "0 0 1 * *",
    "@YEARLY": "0 0 1 1 *",
    "@ANNUALLY": "0 0 1 1 *",
}
_CYCLES = (range(60), range(24), range(1, 32), range(1, 13), range(7))
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_DAYS = "SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY"
_NAMES = ("", "", "", _MONTHS, _DAYS)
_RANGE = re.compile(r"([0-9]+)-([0-9]+)(?:/0*([1-9][0-9]*))?")


def next_due(cron: str, time_zone: str, after: datetime) -> datetime:
    """A fixed time of day is due once on the day that clocks go back, and just after a gap that skips it."""
    fields = _SHORTHANDS.get(cron.strip().upper(), cron.upper()).split()
    if len(fields) != 5:
        raise INVALID_REQUEST(_("cron: give five fields: {fields}.").format(fields=_(FIELDS)))
    plain = " ".join(map(_plain_field, fields, _CYCLES, _NAMES))
    try:
        for local in CronSim(plain, after.astimezone(ZoneInfo(time_zone))):
            # During the repeated hour, the first answer can lie in that hour's first pass.
            if (due := local.astimezone(UTC)) > after:
                return due
    except CronSimError as error:
        raise INVALID_REQUEST(
            _("cron: {error}. The fields are {fields}.").format(error=error, fields=_(FIELDS))
        ) from None
    raise INVALID_REQUEST(_("cron: that time never comes."))


def last_due(cron: str, time_zone: str, first: datetime, now: datetime) -> datetime:
    """The latest of the times that have fallen due by now, of which `first` is one."""

    def following(minutes: int) -> datetime:
        return next_due(cron, time_zone, first + timedelta(minutes=minutes))

    passed = bisect_right(range((now - first) // timedelta(minutes=1)), now, key=following)
    return following(passed - 1) if passed else first


def _plain_field(field: str, cycle: range, names: str) -> str:
    """Rewrites what other schedulers take and cronsim does not: whole names, `?`, and ranges that wrap around."""

    def number_of(word: re.Match[str]) -> str:
        numbers = (str(number) for number, name in enumerate(names.split(), cycle.start) if name.startswith(word[0]))
        return next(numbers, word[0])

    terms = re.sub("[A-Z]{3,}", number_of, "*" if field == "?" else field).split(",")
    return ",".join(_unwrapped(term, cycle) for term in terms)


def _unwrapped(term: str, cycle: range) -> str:
    """`22-2` among hours is 22, 23, 0, 1 and 2."""
    if not (match := _RANGE.fullmatch(term)):
        return term
    first, last, step = (int(number or 1) for number in match.groups())
    # Sunday is both 0 and 7.
    is_sunday = first == len(cycle) == 7
    if first <= last or last not in cycle or not (first in cycle or is_sunday):
        return term
    return ",".join(map(str, [*range(first, cycle.stop), *range(cycle.start, last + 1)][::step]))
