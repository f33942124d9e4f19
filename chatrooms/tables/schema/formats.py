"""How a column's values are shown. Nothing here changes what is stored, copied or exported."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from decimal import ROUND_HALF_UP, Context, Decimal
from html import escape
from typing import Any
from urllib.parse import quote

from django.utils.translation import gettext_lazy as _

from chatrooms.tables.schema.column_types import ColumnType

STYLES = {
    "number": _("Number with separators"),
    "money": _("Money"),
    "percent": _("Percentage"),
    "link": _("Web or email address"),
}
EXACT = Context(prec=200, rounding=ROUND_HALF_UP)
"""Python would otherwise round at 28 digits."""

_MONEY_PLACES = 2
_LONG_FRACTION, _SHORT_FRACTION = 10, 4
_HOST = r"(?:[^\W_][\w-]*\.)+[^\W\d_]{2,}"
_WEB = re.compile(rf"(?i)(https?://)[^\s/\\?#][^\s\\]*|{_HOST}(?::\d+)?(?:[/?#][^\s\\]*)?")
_MAIL = re.compile(rf"(?i)(?:mailto:)?([^\s@:/<>,;]+@{_HOST})")
_LONGEST_ADDRESS = 2000


@dataclass(frozen=True)
class Format:
    style: str
    symbol: str | None = None
    places: int | None = None

    @classmethod
    def stored(cls, settings: Mapping[str, Any] | None) -> "Format | None":
        return cls(**settings) if settings else None

    @property
    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    @property
    def is_link(self) -> bool:
        return self.style == "link"

    def __str__(self) -> str:
        """For people: its name, with an example."""
        example = Decimal("0.125" if self.style == "percent" else "1234.50")
        return str(STYLES[self.style]) if self.is_link else f"{STYLES[self.style]} ({self.number(example)})"

    def suits(self, kind: ColumnType) -> bool:
        """Any format suits a formula, whose result can change its type."""
        return not kind.stored or (kind.is_text if self.is_link else kind.is_number)

    def number(self, number: Decimal) -> str:
        places = self.places
        if self.style == "percent":
            number = shortened(number).scaleb(2, EXACT) if places is None else number.scaleb(2, EXACT)
        elif self.style == "money" and places is None and places_of(number):
            places = _MONEY_PLACES
        number = shortened(number) if places is None else rounded(number, places)
        symbol = self.symbol or ""
        # A code such as USD stands apart from the figure.
        gap = "\N{NO-BREAK SPACE}" * (symbol[-1:].isalpha() and symbol.isascii())
        return f"{'-' * (number < 0)}{symbol}{gap}{number.copy_abs():,f}{'%' * (self.style == 'percent')}"


def places_of(number: Decimal) -> int:
    return max(-int(number.as_tuple().exponent), 0)


def rounded(number: Decimal, places: int) -> Decimal:
    digits = Context(prec=max(number.adjusted(), 0) + places + 2, rounding=ROUND_HALF_UP)
    return number.quantize(Decimal(1).scaleb(-places), context=digits)


def shortened(number: Decimal) -> Decimal:
    """Rounds the long fraction that a division leaves, keeping three digits of a small one."""
    if places_of(number) <= _LONG_FRACTION:
        return number
    return rounded(number, max(_SHORT_FRACTION, 2 - number.adjusted()) if number else 0).normalize(EXACT)


def number_text(value: Any, shown_as: Format | None, exact_places: int = 0) -> str:
    """`value` is as in a record. One with no more than `exact_places` was stored so, and is not shortened."""
    if not shown_as and len(str(value).partition(".")[2]) <= max(exact_places, _LONG_FRACTION):
        return str(value)
    number = Decimal(str(value))
    return shown_as.number(number) if shown_as else f"{shortened(number):f}"


def unrounded_text(value: Any, shown_as: Format) -> str:
    """With as many more places as the value needs, for where someone approves or compares it."""
    number = Decimal(str(value))
    needed = places_of(number.normalize(EXACT)) - 2 * (shown_as.style == "percent")
    usual = shown_as.number(number)
    is_exact = needed <= len(usual.removeprefix("-").removeprefix(shown_as.symbol or "").partition(".")[2].rstrip("%"))
    return usual if is_exact else replace(shown_as, places=needed).number(number)


def link_html(text: str, shown_as: Format | None, *, in_tab_order: bool = True) -> str:
    """Empty unless the text is an address, and is to be shown as one."""
    if not (shown_as and shown_as.is_link and (url := address_url(text))):
        return ""
    tab = "" if url.startswith("mailto:") else ' target="_blank" rel="noopener noreferrer"'
    order = "" if in_tab_order else ' tabindex="-1"'
    return f'<a href="{escape(url)}"{tab}{order}>{escape(text)}</a>'


def address_url(text: str) -> str | None:
    """Where a web or email address leads. No other scheme is ever a link."""
    text = text.strip()
    if len(text) > _LONGEST_ADDRESS or not text.isprintable():
        return None
    if mail := _MAIL.fullmatch(text):
        return f"mailto:{quote(mail[1], safe='@+')}"
    web = _WEB.fullmatch(text)
    return web and (text if web[1] else f"https://{text}")
