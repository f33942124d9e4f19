NULL = "NULL"
"""How a database's export writes an empty cell."""

_MISSING = {"", "null", "n/a", "#n/a", "na", "nan"}


def is_missing(text: str) -> bool:
    """Among numbers, dates and the like. In a text column these words are text."""
    return text.strip().lower() in _MISSING
