"""Tells a value from a word, for finding the header and the rows that are not records."""

import re

from chatrooms.tables.notation import dates, numbers

_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+|https?://\S+")
_DIGIT = re.compile(r"\d")
_LONGEST = 200


def kind_of(text: str) -> str | None:
    """`number`, `date` or `address`. None for any other text."""
    if len(text) > _LONGEST:
        return None
    if _DIGIT.search(text):
        if any(numbers.read_number(text, mark) for mark in numbers.MARKS):
            return "number"
        if any(dates.read_moment(text, order) for order in dates.ORDERS):
            return "date"
    return "address" if _ADDRESS.fullmatch(text.strip()) else None


def is_value(text: str) -> bool:
    return kind_of(text) in ("number", "date")
