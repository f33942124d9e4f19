"""Which year a written year is, and which month a name is."""

import unicodedata

PLAUSIBLE_YEARS = range(1700, 2201)

# The year before each era's first.
ERAS = {
    **dict.fromkeys(("民國", "民国", "中華民國", "中华民国"), 1911),
    **dict.fromkeys(("令和", "r"), 2018),
    **dict.fromkeys(("平成", "h"), 1988),
    **dict.fromkeys(("昭和", "s"), 1925),
    "大正": 1911,
    "西元": 0,
    "公元": 0,
}
_ROC_START = ERAS["民國"]
_BUDDHIST_LEAD = 543
_CENTURY_PIVOT = 50
_LONGEST_MONTH = 31

_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro desember",
)
_MONTHS = {
    name[:size]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for size in (3, 4, 5, len(name))
    if name[:size] != "jui"
}


def month_number(name: str) -> int:
    """Raises KeyError for a word that is no month."""
    return _MONTHS["".join(char for char in unicodedata.normalize("NFD", name) if not unicodedata.combining(char))]


def possible_calendars(digits: str, is_first: bool) -> tuple[str, ...]:
    """The likeliest first. `is_first` says that the year stands before the month, as it does in Taiwan."""
    year = int(digits)
    if len(digits) == 2:
        return ("gregorian", "roc") if is_first and year > _LONGEST_MONTH else ("gregorian",)
    if year - _BUDDHIST_LEAD in PLAUSIBLE_YEARS:
        return "buddhist", "gregorian"
    if is_first and 0 < year <= 150:
        return ("roc",) if year >= 100 else ("roc", "gregorian")
    return ("gregorian",)


def gregorian_year(digits: str, is_first: bool, calendar: str) -> int:
    """A year that cannot be in `calendar` is Gregorian, since one file often has both."""
    year = int(digits)
    if calendar == "roc" and is_first and _ROC_START + year in PLAUSIBLE_YEARS:
        return _ROC_START + year
    if calendar == "buddhist" and len(digits) == 2:
        return 2500 + year - _BUDDHIST_LEAD
    if calendar == "buddhist" and year - _BUDDHIST_LEAD in PLAUSIBLE_YEARS:
        return year - _BUDDHIST_LEAD
    if len(digits) == 2:
        return year + (2000 if year < _CENTURY_PIVOT else 1900)
    return year
