"""Explains a syntax error, recognising the habits that people bring from other languages."""

import re

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from lark import UnexpectedInput, UnexpectedToken

from chatrooms.expressions.problems import ProblemError

_QUOTE_TEXT = gettext_noop("Text goes in single quotes, such as 'on hold'.")

# The first pattern that matches from the point of the error gives the hint.
_HABITS = {
    r"[\"“”‘’`]": _QUOTE_TEXT,
    r"'(?:[^']|'')*$": gettext_noop("Close the text with '. Write '' for a quote inside it."),
    r"(?<=&)&": gettext_noop("Write `and`."),
    r"\|": gettext_noop("Write `or` between conditions, and & to join text."),
    r"(?<=<)>|(?<=!=)=": gettext_noop("Write != for not equal."),
    r"!": gettext_noop("Write `not`."),
    r"::": gettext_noop("Write number(x), text(x) or date(x). Division keeps its fraction without a cast."),
    r"(?<=\()\*": gettext_noop("Write count($rows) for the number of records in a group."),
    r"(?i)(?<=distinct )": gettext_noop("Write count_distinct($rows.Column) or distinct(list)."),
    r"(?i)(?<=interval )": gettext_noop("Write date_add($today, -30, 'day')."),
    r"(?i)when\b|(?<=case )": gettext_noop("Write if(condition, a, b)."),
    r"(?i)over\b": gettext_noop("Write rank(value, within) or running_total(value, order, within), with no OVER."),
    r"(?i)(?:filter|where)\b": gettext_noop("Write filter(list, condition), where $item is the item."),
    r"(?i)(?<=select )|from\b": gettext_noop(
        "Write year(date) for a part of a date, and related($row, 'Table') or records('Table') for other records."
    ),
    r"(?i)(?:as|asc|desc)\b": gettext_noop('A column\'s name goes in "name", and a minus sign sorts from the highest.'),
    r"(?<==)>|(?<=-)>": gettext_noop("Write the condition alone, with $item for the item and $outer for an outer one."),
    r"(?<=[<>=])[<>=]": gettext_noop("The comparisons are = != < <= > >=."),
    r"[?:]": gettext_noop("Write if(condition, a, b) or coalesce(a, b)."),
    r"\$?\{": gettext_noop("Write a reference without braces, such as $input.qty. Only messages have holes."),
    r"\[": gettext_noop("Write at(list, 1) for an item, or $row.[Unit price] for a name with spaces."),
    r"\.\[": gettext_noop("Close the name with ]."),
    r"\.[0-9]": gettext_noop("Start a decimal with a digit, such as 0.5."),
    r"(?i)is\b": gettext_noop("Write is_empty(x) or not is_empty(x)."),
    r"(?i)(?:not\s+)?(?:i?like|contains)\b|~": gettext_noop(
        "Write contains(text, part), starts_with or ends_with, with no %. To ignore case, write icontains and so on."
    ),
    r"(?i)between\b": gettext_noop("Write x >= low and x <= high."),
    r"[<>=]": gettext_noop("Compare two values at a time, such as a < b and b < c."),
    r",": gettext_noop("A list goes in square brackets, such as ['a', 'b']. A number has no commas."),
    r"\(": gettext_noop("A function comes first, such as count($lines) or lower($row.Name)."),
    r"\w": gettext_noop(
        "A name with spaces goes in brackets, such as $row.[Unit price]. Text goes in single quotes, such as 'on hold'."
    ),
}


def explain(text: str, error: UnexpectedInput) -> ProblemError:
    if not text.strip():
        return ProblemError("syntax_error", _("The expression is empty."), _("Write null for no value."))
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        hint = _("Add the missing value or closing bracket.")
        return ProblemError("syntax_error", _("The expression ends too soon."), hint, len(text), len(text))
    start = error.pos_in_stream or 0
    found = str(error.token) if isinstance(error, UnexpectedToken) else text[start]
    hints = (_(hint) for habit, hint in _HABITS.items() if re.compile(habit).match(text, start))
    message = _("`{text}` is not expected here.").format(text=found[:40])
    return ProblemError("syntax_error", message, next(hints, None), start, start + len(found))
