"""Keeps text in a CSV file from running as a formula, in a way that an import reverses."""

import re

# Text that already starts with the mark gets another, so that no value is mistaken for a marked one.
_LOOKS_LIKE_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def defused(text: str) -> str:
    return "'" + text if _LOOKS_LIKE_FORMULA.match(text) else text


def restored(text: str) -> str:
    return text[1:] if text.startswith("'") and _LOOKS_LIKE_FORMULA.match(text) else text
