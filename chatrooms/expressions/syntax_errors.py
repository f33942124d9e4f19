"""Explains a syntax error, recognising the habits that people bring from other languages."""

import re

from lark import UnexpectedInput, UnexpectedToken

from chatrooms.expressions.problems import ProblemError

_QUOTE_TEXT = "Text goes in single quotes, such as 'on hold'."

# The first pattern that matches from the point of the error gives the hint.
_HABITS = {
    r"[\"“”‘’`]": _QUOTE_TEXT,
    r"'(?:[^']|'')*$": "Close the text with '. Write '' for a quote inside it.",
    r"(?<=&)&": "Write `and`.",
    r"\|": "Write `or` between conditions, and & to join text.",
    r"(?<=<)>|(?<=!=)=": "Write != for not equal.",
    r"!": "Write `not`.",
    r"(?<=[<>=])[<>=]": "The comparisons are = != < <= > >=.",
    r"[?:]": "Write if(condition, a, b) or coalesce(a, b).",
    r"\$?\{": "Write a reference without braces, such as $input.qty. Only messages have holes.",
    r"\[": "Write at(list, 1) for an item, or $row.[Unit price] for a name with spaces.",
    r"\.\[": "Close the name with ].",
    r"\.[0-9]": "Start a decimal with a digit, such as 0.5.",
    r"(?i)is\b": "Write is_empty(x) or not is_empty(x).",
    r"(?i)(?:i?like|contains)\b": "Write contains(text, part) or starts_with(text, part).",
    r"(?i)between\b": "Write x >= low and x <= high.",
    r"[<>=]": "Compare two values at a time, such as a < b and b < c.",
    r",": "A list goes in square brackets, such as ['a', 'b']. A number has no commas.",
    r"\(": "A function comes first, such as count($lines) or lower($row.Name).",
    r"\w": f"A name with spaces goes in brackets, such as $row.[Unit price]. {_QUOTE_TEXT}",
}


def explain(text: str, error: UnexpectedInput) -> ProblemError:
    if not text.strip():
        return ProblemError("syntax_error", "The expression is empty.", "Write null for no value.")
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        hint = "Add the missing value or closing bracket."
        return ProblemError("syntax_error", "The expression ends too soon.", hint, len(text), len(text))
    start = error.pos_in_stream or 0
    found = str(error.token) if isinstance(error, UnexpectedToken) else text[start]
    hints = (hint for habit, hint in _HABITS.items() if re.compile(habit).match(text, start))
    message = f"`{found[:40]}` is not expected here."
    return ProblemError("syntax_error", message, next(hints, None), start, start + len(found))
