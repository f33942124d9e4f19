"""Numbers as people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

MARKS = (".", ",")

_CODES = "USD|EUR|GBP|JPY|CNY|RMB|TWD|NTD|HKD|SGD|AUD|NZD|CAD|CHF|SEK|NOK|DKK|PLN|CZK|HUF|INR|KRW|THB|MYR|BRL|MXN|ZAR"
_CURRENCY = rf"(?:(?:NT|US|HK|CA|AU|NZ|MX|[ACRS])?\$|[€£¥₩₹₺₽₪₫₱฿元円圓원]|{_CODES}|kr\.?|zł|Kč|Ft|Fr\.|RM|Rp|Rs\.?)"
_ASCII_SIGNS = str.maketrans("−–٫٬", "--.,")
_SAME_DIGITS = str.maketrans("23456789", "11111111")


def _pattern(mark: str, grouping: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?P<group>[{grouping} '’])\d{{3}}(?:(?P=group)\d{{3}})*"
    lakhs = rf"[1-9]\d?(?:[{grouping}]\d\d)+[{grouping}]\d{{3}}" if grouping == "," else "(?!)"
    return re.compile(
        rf"(?P<before>[-+(△▲]? *(?:{_CURRENCY} *(?:[-+(] *)?)?)(?=[{mark}]?\d)"
        rf"(?P<whole>\d*|{thousands}|{lakhs})(?:[{mark}](?P<fraction>\d+)|(?P<no_cents>[{mark}]--?))?"
        rf"(?P<exponent>[eE][+-]?\d{{1,3}})?(?P<after>[-+)]?(?: *(?:%|{_CURRENCY}))?[-+)]?)",
        re.ASCII,
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}

# What stands before a number and after it, without its unit.
_SIGNS = {("", ""): "", ("+", ""): "", ("", "+"): ""} | dict.fromkeys(
    [("-", ""), ("", "-"), ("(", ")"), ("△", ""), ("▲", "")], "-"
)
_NOT_A_SIGN = re.compile(r"[^-+()△▲]")
# An accounting format shows zero as a dash, beside a currency sign or padded with spaces.
_ACCOUNTING_ZERO = re.compile(rf"\s*(?:{_CURRENCY}\s*[-–—]|[-–—]\s*{_CURRENCY}|-\s)\s*")
_DURATION = re.compile(r"(-?)(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,6})?))?", re.ASCII)
_SIDE = re.compile(r"(.*[\d\s])([CD]R)\.?", re.IGNORECASE)
_TINY = re.compile(r"-?\d\.\d{9,}[eE]-0?[1-9]\d")

# Readable as numbers, but likelier to be codes, phone numbers, addresses, times or amounts whose unit matters.
_NOT_JUST_A_NUMBER = re.compile(
    rf"^-?0\d|^\+|\+$|[%:]|{_CURRENCY}|^\d+[eE]\d+$|^[\d ]+ \d+$|^\(\d+\)$|^\d+-$|^\d+(\.\d+){{3}}$|^[-△▲] "
)


def read_number(text: str, mark: str) -> str | None:
    """The number in plain digits with a point, or None when `mark` does not make it one."""
    plain = _plain(text)
    found = _PATTERNS[mark].fullmatch(plain)
    if not found:
        return "0" if _ACCOUNTING_ZERO.fullmatch(text) else _hours(plain)
    sign = _SIGNS.get((_NOT_A_SIGN.sub("", found["before"]), _NOT_A_SIGN.sub("", found["after"])))
    if sign is None:
        return None
    whole = re.sub(r"\D", "", found["whole"]) or "0"
    fraction = f".{found['fraction']}" if found["fraction"] else ""
    number = f"{sign}{whole}{fraction}{found['exponent'] or ''}"
    if "%" in found["after"]:
        return f"{Decimal(number).scaleb(-2):f}"
    return "0" if found["exponent"] and is_residue(number) else number


def is_just_a_number(text: str) -> bool:
    return not _NOT_JUST_A_NUMBER.search(text.strip())


def is_residue(text: str) -> bool:
    """Whether it is what binary arithmetic leaves of a sum that should be 0: tiny, and a few bits long."""
    if not _TINY.fullmatch(text):
        return False
    bits = math.frexp(float(text))[0] * 2**12
    return abs(bits - round(bits)) < 1e-5


def split_side(text: str) -> tuple[str, str | None]:
    """An amount, and the `dr` or `cr` that follows it."""
    found = _SIDE.fullmatch(text.strip())
    return (found[1], found[2].lower()) if found else (text, None)


def _hours(text: str) -> str | None:
    """37:30 is 37.5."""
    found = _DURATION.fullmatch(text)
    if not found:
        return None
    hours = int(found[2]) + Decimal(found[3]) / 60 + Decimal(found[4] or 0) / 3600
    return f"{found[1]}{round(hours, 6).normalize():f}"


def shapes_of(texts: Iterable[str]) -> list[str]:
    """Each text with 1 for every digit but 0. A column has few shapes, and a shape says how a number is written."""
    return "\0".join(texts).translate(_SAME_DIGITS).split("\0")


def digits_matter(shape: str) -> bool:
    """Whether numbers of one shape may differ in scale, or in whether they fit."""
    return len(shape) > 18 or "e" in shape or "E" in shape or ":" in shape


def ascii_digits(text: str) -> str:
    """Arabic, Thai and other digits as 0 to 9, without the unseen marks of right-to-left text."""
    return "".join(str(unicodedata.decimal(char, char)) for char in text if unicodedata.category(char) != "Cf")


def _plain(text: str) -> str:
    """Full-width digits, no-break spaces and the typographic minus as their ASCII forms."""
    if text.isascii():
        return text.strip()
    # Superscripts and circled digits also have ASCII forms, but 10² is not 102.
    narrowed = (
        unicodedata.normalize("NFKC", char) if char.isspace() or "\uff01" <= char <= "\uffe6" else char for char in text
    )
    return ascii_digits("".join(narrowed)).translate(_ASCII_SIGNS).strip()


def as_key(text: str) -> str:
    """Programs write the key 12 as 12.0 when they hold it as a float, as they do in a column with gaps."""
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text
