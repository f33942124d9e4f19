"""Dates and times as people write them."""

import re
import unicodedata
from collections.abc import Collection
from datetime import datetime

from chatrooms.tables.transfer.values.numbers import shapes_of

ORDERS = ("dmy", "mdy", "ymd")

_MONTH_NAMES = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTHS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES, 1) for size in (3, 4, len(name))}

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6}0*)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?", re.ASCII)
_TIME = (
    r"(?:(?:t|,? |(?<=日))(?P<early_half>上午|下午)? ?(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?P<fraction>\.\d{1,6})?)? ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[+-]\d\d:?\d\d)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_FORMS = [
    re.compile(form + _TIME, re.ASCII)
    for form in (
        r"(?P<y>\d{4})(?P<gap>[-/.]) ?(?P<m>\d\d?)(?P=gap) ?(?P<d>\d\d?)\.?",
        r"(?P<a>\d\d?)(?P<gap>[-/.]) ?(?P<b>\d\d?)(?P=gap) ?(?P<c>\d{4}|\d\d)",
        r"(?P<y>\d{4}) ?[年년] ?(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?) ?[日일号號]",
        _WEEKDAY + r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[- /](?P<name>[a-z]+)\.?,?[- /](?P<y>\d{4}|\d\d)",
        _WEEKDAY + r"(?P<name>[a-z]+)\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>\d{4})",
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
    )
]
# Readable as dates, but likelier to be numbers, versions or codes.
_NOT_JUST_A_DATE = re.compile(r"\d{8}|\d\d?[-.]\d\d?[-.]\d\d")
_LONGEST = 60
_CENTURY_PIVOT = 50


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


def read_moment(text: str, order: str) -> datetime | None:
    """None when it is no date. `order` matters only where the year does not come first in full."""
    if len(text) > _LONGEST:
        return None
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if moment := read_iso(text):
        return moment
    found = next(filter(None, (form.fullmatch(text.lower()) for form in _FORMS)), None)
    try:
        return found and _moment(found.groupdict(), order)
    except (ValueError, KeyError):
        return None


def is_just_a_date(text: str) -> bool:
    return not _NOT_JUST_A_DATE.fullmatch(text.strip())


def _moment(parts: dict[str, str], order: str) -> datetime:
    if "a" in parts:
        parts |= dict(zip(order, (parts["a"], parts["b"], parts["c"]), strict=True))
    if len(parts["y"]) == 1:
        raise ValueError
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 2000 if year < _CENTURY_PIVOT else 1900
    month = _MONTHS[parts["name"]] if "name" in parts else int(parts["m"])
    hour = int(parts["hour"] or 0)
    if half := parts["half"] or parts["early_half"]:
        if hour > 12:
            raise ValueError
        hour = hour % 12 + (12 if half in ("pm", "下午") else 0)
    zone = "Z" if parts["zone"] in ("z", "utc", "gmt") else parts["zone"] or ""
    clock = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}{parts['fraction'] or ''}{zone}"
    return datetime.fromisoformat(f"{year:04}-{month:02}-{int(parts['d']):02}T{clock}")
