"""An input's `pattern` is matched in Python for a caller, and in PostgreSQL for a `call`. Both must read it alike."""

import re

_MOST_REPEATS = 255
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_CLASS = re.compile(r"\[\^?\]?[^\]]*\]")
_COUNT = re.compile(r"\{[\d, ]*\}")
_SHARED_LETTERS = "dDwWsSbAnrt"
_FLAGS = re.compile(r"\(\?[^:]")
_SET_OPERATION = re.compile(r".\[|&&|~~|--")
_REPEAT_OF_NOTHING = re.compile(r"[$^][*+?]|[*+?][*+]|[*+?]\?\?")


def is_portable(pattern: str) -> bool:
    """Of a pattern that the Python side has compiled."""
    escaped = {escape[1] for escape in _ESCAPE.findall(pattern)}
    if any((each.isalnum() or each in "<>") and each not in _SHARED_LETTERS for each in escaped):
        return False
    plain = _ESCAPE.sub(lambda escape: "^" if escape[0][1] in "bA" else "a", pattern)
    outline = _CLASS.sub("a", plain)
    counts = (int(number) for count in _COUNT.findall(outline) for number in re.findall(r"\d+", count))
    return not (
        _FLAGS.search(outline)
        or any(map(_SET_OPERATION.search, _CLASS.findall(plain)))
        or _REPEAT_OF_NOTHING.search(_COUNT.sub("*", outline))
        or any(count > _MOST_REPEATS for count in counts)
    )


def for_postgresql(pattern: str) -> str:
    return _ESCAPE.sub(lambda escape: r"\y" if escape[0] == r"\b" else escape[0], pattern)
