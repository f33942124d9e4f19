"""Keeps text in a CSV file from running as a formula, in a way that an import reverses."""

import re
from collections.abc import Sequence

# Text that already starts with the mark gets another, so that no value is mistaken for a marked one.
_LOOKS_LIKE_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
# Banks write ="00123" so that a spreadsheet keeps the zeros.
_QUOTED_TEXT = re.compile(r'="([^"]*)"')


def defused(text: str) -> str:
    return "'" + text if _LOOKS_LIKE_FORMULA.match(text) else text


def restored(text: str) -> str:
    if quoted := _QUOTED_TEXT.fullmatch(text):
        return quoted[1]
    return text[1:] if text.startswith("'") and _LOOKS_LIKE_FORMULA.match(text) else text


def all_restored(cells: Sequence[str]) -> Sequence[str]:
    joined = "\0" + "\0".join(cells)
    return list(map(restored, cells)) if "\0'" in joined or '\0="' in joined else cells
