"""Dates and times as people write them."""

import re
import unicodedata
from collections.abc import Collection
from datetime import datetime, timedelta

from chatrooms.tables.notation import calendars
from chatrooms.tables.notation.numbers import ascii_digits, shapes_of

ORDERS = ("dmy", "mdy", "ymd")

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6}0*)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?", re.ASCII)
_AFTERNOON = ("下午", "晚上", "午後", "오후")
_TIME = (
    r"(?: ?\((?:[週周]|星期)?[^\d()]{1,3}\)| ?(?:星期|[週周]).| ?.曜日| .요일)?"
    rf"(?:(?:t|,? (?:at |um |à )?|(?<=[日)]))(?P<early_half>上午|午前|오전|{'|'.join(_AFTERNOON)})? ?"
    r"(?P<hour>\d\d?)(?:[:時时點点h](?P<minute>\d\d)分?(?::?(?P<second>\d\d)(?P<fraction>[.,]\d{1,9})?秒?)?"
    r"|[时時點点]|(?= ?(?:[ap]\.? ?m|uhr)))"
    r" ?(?:(?P<half>[ap])\.? ?m\.?|(?P<late_half>[上下]午)|uhr)?"
    r" ?(?P<utc>z|utc|gmt)? ?(?:(?P<east>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?: \([^()]*\))?)?)?"
)
_WORD = r"[a-zà-ÿ]+"
_WEEKDAY = rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |{_WORD}(?:tag|woch|di|dag|che)\b,? |{_WORD}(?:-feira)?, )?"
_ERA = rf"(?P<era>{'|'.join(calendars.ERAS)}) ?"
_FORMS = [
    re.compile(form + _TIME, re.ASCII)
    for form in (
        r"(?P<y>\d{3,4})(?P<gap>[-/.]) ?(?P<m>\d\d?)(?P=gap) ?(?P<d>\d\d?)\.?",
        r"(?P<a>\d\d?)(?P<gap>[-/.]) ?(?P<b>\d\d?)(?P=gap) ?(?P<c>\d{4}|\d\d?)\.?",
        rf"(?:{_ERA})?(?P<y>\d{{1,4}}|元) ?[年년] ?(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?) ?[日일号號]",
        _ERA + r"(?P<y>\d{1,4})(?P<gap>[-/.])(?P<m>\d\d?)(?P=gap)(?P<d>\d\d?)",
        _WEEKDAY + rf"(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)?(?: de |[- /])?(?P<name>{_WORD})\.?,?(?: de |[- /])?"
        r"(?P<late_y>\d{4}|\d\d)",
        _WEEKDAY + rf"(?P<name>{_WORD})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<late_y>\d{{4}})",
        r"(?P<y>(?:19|20|25)\d\d|0?1[0-4]\d|0\d\d)(?P<m>\d\d)(?P<d>\d\d)",
    )
]
# Readable as dates, but likelier to be numbers, versions or codes.
_NOT_JUST_A_DATE = re.compile(
    r"\d{7,8}|\d{1,3}[-.]\d\d?[-.]\d\d?\.?|\d\d?/\d\d?/\d|[rhs]\d+[-.]\d+[-.]\d+|\d+[a-z]+\d\d|[2-9]\d\d/.*",
    re.IGNORECASE,
)
_LONGEST = 80
# Many programs write these for "no start" and "no end".
_BOUNDS = ((1, 1, 1), (9999, 12, 31))
_DAY_NUMBER = re.compile(r"[1-6]\d{4}(?:[.,]\d{1,20})?", re.ASCII)
# Day 0 of each of a spreadsheet's date systems.
_EPOCHS = {"1900": datetime.fromisoformat("1899-12-30"), "1904": datetime.fromisoformat("1904-01-01")}


def read_iso(text: str) -> datetime | None:
    """The usual case, which needs no order."""
    try:
        return datetime.fromisoformat(text) if _ISO.fullmatch(text) else None
    except ValueError:
        return None


def read_all_iso(texts: Collection[str]) -> list[datetime] | None:
    """Like `read_iso` for each, but faster. None unless all are such dates."""
    try:
        is_iso = all(map(_ISO.fullmatch, set(shapes_of(texts))))
        return list(map(datetime.fromisoformat, texts)) if is_iso else None
    except ValueError:
        return None


def read_moment(text: str, order: str, calendar: str | None = None) -> datetime | None:
    """None when it is no date. `order` matters only where the year does not come first in full.

    Without a `calendar`, it is read in the likeliest.
    """
    parts = _parts(text, order)
    try:
        return _moment(parts, calendar or _calendars(parts)[0]) if parts else None
    except (ValueError, KeyError):
        return None


def read_day_number(text: str) -> dict[str, datetime]:
    """What a number such as 46082.5 is in each date system, to the second. Empty for any other text."""
    if not _DAY_NUMBER.fullmatch(text):
        return {}
    elapsed = timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    return {system: epoch + elapsed for system, epoch in _EPOCHS.items()}


def possible_calendars(text: str, order: str) -> tuple[str, ...]:
    parts = _parts(text, order)
    return _calendars(parts) if parts else ()


def is_plausible(moment: datetime) -> bool:
    return moment.year in calendars.PLAUSIBLE_YEARS or (moment.year, moment.month, moment.day) in _BOUNDS


def is_just_a_date(text: str) -> bool:
    return not _NOT_JUST_A_DATE.fullmatch(text.strip())


def _parts(text: str, order: str) -> dict[str, str] | None:
    """The year is `y` where it comes first, and otherwise `late_y`."""
    if len(text) > _LONGEST:
        return None
    if not text.isascii():
        text = ascii_digits(unicodedata.normalize("NFKC", text))
    text = " ".join(text.lower().split())
    found = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if not found:
        return None
    parts = found.groupdict("")
    if "a" in parts:
        names = ("y", "m", "d") if order == "ymd" else (*order[:2], "late_y")
        parts |= dict(zip(names, (parts["a"], parts["b"], parts["c"]), strict=True))
    return parts if parts.get("era") or len(parts.get("y") or parts["late_y"]) > 1 else None


def _calendars(parts: dict[str, str]) -> tuple[str, ...]:
    if era := parts.get("era"):
        return ("roc",) if "民" in era else ("gregorian",)
    return calendars.possible_calendars(parts.get("y") or parts["late_y"], "y" in parts)


def _moment(parts: dict[str, str], calendar: str) -> datetime:
    if era := parts.get("era"):
        year = calendars.ERAS[era] + int(parts["y"].replace("元", "1"))
    else:
        year = calendars.gregorian_year(parts.get("y") or parts["late_y"], "y" in parts, calendar)
    month = calendars.month_number(parts["name"]) if "name" in parts else int(parts["m"])
    hour = int(parts["hour"] or 0)
    if half := parts["half"] or parts["early_half"] or parts["late_half"]:
        if hour > 12:
            raise ValueError
        hour = hour % 12 + (12 if half in ("p", *_AFTERNOON) else 0)
    zone = "Z" if parts["utc"] else ""
    if parts["east"]:
        # GMT-5 is an offset, but 9:00-5 is a span of time.
        if not parts["utc"] and len(parts["hours"]) == 1:
            raise ValueError
        zone = f"{parts['east']}{int(parts['hours']):02}:{parts['minutes'] or '00'}"
    clock = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}{parts['fraction']}{zone}"
    return datetime.fromisoformat(f"{year:04}-{month:02}-{int(parts['d']):02}T{clock}")
