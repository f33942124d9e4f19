"""What a workbook's number formats make a cell show."""

import re
from dataclasses import dataclass
from datetime import timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache

# A workbook names these by number alone.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
}
LOCAL_DATE = "local date"
# The dates and times of Chinese, Japanese, Korean and Thai Excel.
BUILT_IN |= dict.fromkeys((*range(27, 37), *range(50, 59), *range(71, 79), 81), LOCAL_DATE)

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|am/pm|上午/下午|general|h+|m+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<|>|=)(-?\d+(?:\.\d+)?)\]")
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)
_SECONDS = {"h": 3600, "m": 60, "s": 1}


@dataclass(frozen=True)
class _Section:
    """The part of a format for some numbers, such as the negative ones."""

    whole: tuple[str, ...]
    fraction: tuple[str, ...]
    condition: tuple[str, Decimal] | None

    @property
    def percents(self) -> int:
        return (self.whole + self.fraction).count("%")

    @property
    def places(self) -> int:
        return sum(token in _DIGITS for token in self.fraction)

    def takes(self, number: Decimal) -> bool:
        if self.condition is None:
            return True
        comparison, limit = self.condition
        return ("<" if number < limit else ">" if number > limit else "=") in comparison

    def show(self, number: Decimal) -> str:
        whole, _point, fraction = f"{_rounded(number.scaleb(2 * self.percents), self.places):f}".partition(".")
        fraction = fraction.rstrip("0").ljust(self.fraction.count("0"), "0")
        digits = iter(fraction)
        after = "".join(next(digits, "") if token in _DIGITS else _literal(token) for token in self.fraction)
        return (self._show_whole(whole) + "." * bool(fraction) + after).strip()

    def _show_whole(self, whole: str) -> str:
        whole = whole.lstrip("0").zfill(self.whole.count("0"))
        slots = [at for at, token in enumerate(self.whole) if token in _DIGITS]
        shown = ["" if token in (*_DIGITS, ",") else _literal(token) for token in self.whole]
        if not slots:
            return "".join(shown) + (whole if self.places else "")
        if "," in self.whole:
            whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)
        for at in reversed(slots[1:]):
            whole, shown[at] = whole[:-1], whole[-1:]
        shown[slots[0]] = whole
        return "".join(shown)


@dataclass(frozen=True)
class NumberFormat:
    sections: tuple[_Section, ...]
    is_code: bool
    """It makes a postcode, phone number or the like of a whole number, as `00000` and `"A-"000` do."""
    places: int
    """How many decimal places of the value it shows."""

    def rounded(self, number: Decimal) -> Decimal:
        return _rounded(number, self.places)

    def show(self, number: Decimal) -> str:
        if any(section.condition for section in self.sections):
            section = next((each for each in self.sections if each.takes(number)), self.sections[-1])
        elif number < 0 and len(self.sections) > 1:
            shown = self.sections[1].show(-number)
            # Some formats show a negative number only in red. Text has no colour, so it needs a minus sign.
            return shown if re.search("[-−(△▲]|[CD]R", shown, re.IGNORECASE) else "-" + shown
        else:
            section = self.sections[2 if number == 0 and len(self.sections) > 2 else 0]
        return "-" * (self.rounded(number) < 0) + section.show(abs(number))


@cache
def number_format(code: str) -> NumberFormat | None:
    """None for General, and for formats that show another number: fractions, powers of ten, thousands."""
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    bare = "".join(token for token in parts[0] if token[0] not in '"\\_*[')
    if not re.search("[0#]", bare) or re.search(r"[a-z@]|\?/|#/|[0#],+(?![0#?])", bare, re.IGNORECASE):
        return None
    sections = tuple(map(_section, parts[:3]))
    first = sections[0]
    layout = "".join("0" if token in _DIGITS else "x" * bool(_literal(token).strip()) for token in first.whole)
    is_code = first.whole.count("0") > 1 or bool(re.search("0x+0", layout))
    is_code = is_code and not (first.fraction or first.percents or "," in first.whole)
    return NumberFormat(sections, is_code, first.places + 2 * first.percents)


def show_time(length: timedelta, code: str) -> str:
    """A time of day or a duration. Without a format for it, it is hours, minutes and any seconds."""
    tokens = _TOKEN.findall(code.partition(";")[0])
    units = [unit for token in tokens if (unit := _unit(token))]
    if not units or {"d", "y"} & {token.lower() for token in tokens}:
        return show_time(length, "[h]:mm:ss" if length.seconds % 60 else "[h]:mm")
    places = tokens.count("0")
    seconds = _rounded(Decimal(str(abs(length.total_seconds()))), places)
    has_halves = any("/" in token and len(token) == 5 for token in tokens)
    decimals = iter(f"{seconds:f}".partition(".")[2])
    shown = []
    for token in tokens:
        if unit := _unit(token):
            count = int(seconds) // _SECONDS[unit]
            if unit == "h" and has_halves:
                count = count % 12 or 12
            elif unit != units[0]:
                count %= 60
            shown.append(str(count).zfill(len(token.strip("[]"))))
        elif "/" in token and len(token) == 5:
            shown.append(token.upper().split("/")[seconds % 86400 >= 43200])
        else:
            shown.append(next(decimals) if token == "0" else _literal(token))
    return "-" * (length < timedelta(0)) + "".join(shown).strip()


def _unit(token: str) -> str | None:
    found = re.fullmatch(r"\[?([hms])\1*\]?", token.lower())
    return found[1] if found else None


def _section(tokens: list[str]) -> _Section:
    point = tokens.index(".") if "." in tokens else len(tokens)
    found = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    return _Section(tuple(tokens[:point]), tuple(tokens[point + 1 :]), (found[1], Decimal(found[2])) if found else None)


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')


def _rounded(number: Decimal, places: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), context=_ROUNDING)
