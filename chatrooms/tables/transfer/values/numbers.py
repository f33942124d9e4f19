"""Numbers as people write them."""

import re
import unicodedata
from collections.abc import Iterable

MARKS = (".", ",")

_CURRENCY = r"(?:(?:NT|US|HK)?\$|[€£¥₩₹元])"
_SAME_DIGITS = str.maketrans("23456789", "11111111")


def _pattern(mark: str, grouping: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?P<group>[{grouping} '’])\d{{3}}(?:(?P=group)\d{{3}})*"
    lakhs = rf"[1-9]\d?(?:[{grouping}]\d\d)+[{grouping}]\d{{3}}" if grouping == "," else "(?!)"
    return re.compile(
        rf"(?P<sign>[+-]?)(?:{_CURRENCY} ?(?P<late_sign>-?))?(?=[{mark}]?\d)"
        rf"(?P<whole>\d*|{thousands}|{lakhs})(?:[{mark}](?P<fraction>\d+))?(?P<exponent>[eE][+-]?\d{{1,3}})?"
        rf"(?: ?{_CURRENCY})?(?P<last_sign>-?)",
        re.ASCII,
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}

# Readable as numbers, but likelier to be codes, phone numbers, addresses or amounts whose unit matters.
_NOT_JUST_A_NUMBER = re.compile(rf"^-?0\d|^\+|{_CURRENCY}|^\d+[eE]\d+$|^[\d ]+ \d+$|^\(\d+\)$|^\d+-$|^\d+(\.\d+){{3}}$")


def read_number(text: str, mark: str) -> str | None:
    """The number in plain digits with a point, or None when `mark` does not make it one."""
    text = _plain(text)
    bracketed = text.startswith("(") and text.endswith(")")
    found = _PATTERNS[mark].fullmatch(text[1:-1].strip() if bracketed else text)
    if not found:
        return None
    signs = "-" * bracketed + found["sign"] + (found["late_sign"] or "") + found["last_sign"]
    if len(signs) > 1:
        return None
    whole = re.sub(r"\D", "", found["whole"]) or "0"
    fraction = f".{found['fraction']}" if found["fraction"] else ""
    return f"{signs.strip('+')}{whole}{fraction}{found['exponent'] or ''}"


def is_just_a_number(text: str) -> bool:
    return not _NOT_JUST_A_NUMBER.search(text.strip())


def shapes_of(texts: Iterable[str]) -> list[str]:
    """Each text with 1 for every digit but 0. A column has few shapes, and a shape says how a number is written."""
    return "\0".join(texts).translate(_SAME_DIGITS).split("\0")


def digits_matter(shape: str) -> bool:
    """Whether numbers of one shape may differ in scale, or in whether they fit."""
    return len(shape) > 18 or "e" in shape or "E" in shape


def _plain(text: str) -> str:
    """Full-width digits, no-break spaces and the typographic minus as their ASCII forms."""
    if text.isascii():
        return text.strip()
    # Superscripts and circled digits also have ASCII forms, but 10² is not 102.
    narrowed = (
        unicodedata.normalize("NFKC", char) if char.isspace() or "\uff01" <= char <= "\uffe6" else char for char in text
    )
    return "".join(narrowed).replace("−", "-").strip()
