"""Turns a ``format_date`` format into PostgreSQL's, quoting all that is not a pattern."""

import re

from django.utils.translation import gettext as _

from chatrooms.expressions.problems import ProblemError

# Longer patterns come first. HH24, MI and SS are accepted for those used to SQL.
_PATTERNS = {
    "YYYY": "YYYY",
    "YY": "YY",
    "MMMM": "FMMonth",
    "MMM": "Mon",
    "MM": "MM",
    "MI": "MI",
    "M": "FMMM",
    "DD": "DD",
    "D": "FMDD",
    "dddd": "FMDay",
    "ddd": "Dy",
    "HH24": "HH24",
    "HH": "HH24",
    "H": "FMHH24",
    "hh": "HH12",
    "h": "FMHH12",
    "mm": "MI",
    "ss": "SS",
    "SS": "SS",
    "A": "AM",
}
_PIECE = re.compile(rf"(?P<pattern>{'|'.join(_PATTERNS)})|\[(?P<words>[^\]]*)\]|(?P<other>T|[^A-Za-z])|(?P<bad>.)")


def postgres_format(format: str) -> str:
    """Raises ProblemError."""
    if re.search(r"(HH24|[Hh]):MM|YYYY.?mm", format):
        raise ProblemError("invalid_format", "MM is the month, and mm is the minute.")
    pieces = []
    for found in _PIECE.finditer(format):
        if found["bad"]:
            raise ProblemError(
                "invalid_format",
                _("'{text}' is not part of a date format.").format(text=found["bad"]),
                _("Use patterns such as YYYY-MM-DD HH:mm:ss, and put other words in [brackets]."),
            )
        plain = re.sub(r'["\\]', r"\\\g<0>", found["words"] or found["other"] or "")
        # The quotes, empty or not, keep neighbouring patterns from being read as one.
        pieces.append(f'{_PATTERNS.get(found["pattern"], "")}"{plain}"')
    return "".join(pieces)
