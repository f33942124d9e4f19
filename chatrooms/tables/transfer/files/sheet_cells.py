"""A sheet's cells as rows of text. It runs in the workbook reader's process."""

from collections.abc import Collection, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from python_calamine import CalamineSheet, CellError

from chatrooms.tables.notation.numbers import is_residue
from chatrooms.tables.transfer import limits
from chatrooms.tables.transfer.files.number_formats import LOCAL_DATE, number_format, show_time
from chatrooms.tables.transfer.files.sheet_xml import SheetXml

_LARGEST_EXACT_FLOAT = 2**53
_LAST_DAY_NUMBER = 2_957_000
# Finding a cell's format is slow, so a column's decimal places are taken from its first numbers.
_SAMPLED_NUMBERS = 100
# Nobody types more places than this: such a number is the result of a division, or of rounding errors.
_TYPED_PLACES = 8


class SheetCells:
    """A number is written as it is shown in the columns of `shown`, and as its value in those of `bare`.

    Elsewhere it is its value, unless its format makes a code of it.
    """

    def __init__(
        self, sheet: CalamineSheet, xml: SheetXml, mark: str, shown: Collection[int], bare: Collection[int]
    ) -> None:
        self.sheet, self.xml, self.mark, self.shown, self.bare = sheet, xml, mark, set(shown), set(bare)
        self.left = (sheet.start or (0, 0))[1]
        formats = [format for code in xml.codes if (format := number_format(code))]
        self.has_formats = bool(formats)
        self.checks_every_number = LOCAL_DATE in xml.codes or any(format.is_code for format in formats)
        self.sampled = [0] * sheet.width
        self.fractional: set[int] = set()
        self.coded: set[int] = set()
        self.places: dict[int, int] = {}
        self.lookalikes: set[int] = set()
        self._plain: set[int] = set()
        """The columns in which a short number no longer needs its format."""
        self._places_seen: dict[tuple[int, Decimal], int] = {}

    def facts(self) -> dict[str, Any]:
        """What reading the rows has shown, by position."""
        uncalculated: dict[int, list[int]] = {}
        for number, columns in self.xml.uncalculated.items():
            for column in columns:
                uncalculated.setdefault(column - self.left, []).append(number)
        return {
            "fractional": sorted(self.fractional),
            "formatted": [at for at, count in enumerate(self.sampled) if count and self.has_formats],
            "coded": sorted(self.coded),
            "lookalikes": sorted(self.lookalikes),
            "places": list(self.places.items()),
            "uncalculated": list(uncalculated.items()),
            "hidden_rows": self.xml.hidden_rows(),
        }

    def rows(self, merges: list[tuple[int, int, int]]) -> Iterator[list[str]]:
        """A cell that is merged downwards is repeated in each of its rows that holds anything else."""
        starting: dict[int, list[tuple[int, int]]] = {}
        for column, top, bottom in merges:
            if bottom > top and 0 <= column - self.left < self.sheet.width:
                starting.setdefault(top, []).append((column - self.left, bottom))
        merged: dict[int, tuple[int, str]] = {}
        uncalculated, text = self.xml.uncalculated, self._text
        rows: Iterator[list[Any]] = self.sheet.iter_rows(preserve_errors=True)
        for number, row in enumerate(rows, start=1):
            cells = [cell if type(cell) is str else text(cell, number, at) for at, cell in enumerate(row)]
            for column in uncalculated.get(number, ()):
                if 0 <= column - self.left < len(cells):
                    cells[column - self.left] = ""
            if merged and any(cells):
                merged = {at: merge for at, merge in merged.items() if merge[0] >= number}
                for at, (_bottom, value) in merged.items():
                    cells[at] = value
            for at, bottom in starting.get(number, ()):
                merged[at] = bottom, cells[at]
            yield cells

    def _text(self, cell: Any, row: int, at: int) -> str:
        kind = type(cell)
        if kind is float and at in self._plain:
            if cell.is_integer():
                if abs(cell) < _LARGEST_EXACT_FLOAT:
                    return str(int(cell))
            elif len(text := repr(cell)) <= _TYPED_PLACES + 2 and "e" not in text and at in self.fractional:
                return text.replace(".", self.mark)
        if kind is float or kind is int:
            return self._number(float(cell), row, at)
        if kind is date:
            return str(cell)
        if kind is time:
            cell = datetime.combine(date.min, cell) - datetime.min
        if isinstance(cell, timedelta):
            return show_time(cell, self.xml.format_code(row, self.left + at))
        if isinstance(cell, CellError):
            return cell.value
        return str(cell).lower() if kind is bool else str(cell)

    def _number(self, number: float, row: int, at: int) -> str:
        is_computed = False
        if number.is_integer():
            text = str(int(number)) if abs(number) < _LARGEST_EXACT_FLOAT else self._long_integer(number, row, at)
        else:
            # With a spreadsheet's digits, 0.1 + 0.2 is 0.3.
            text = f"{number:.{limits.SHEET_DIGITS}g}"
            if "e" in text:
                text = "0" if is_residue(text) else f"{Decimal(text):f}"
            is_computed = len(text.partition(".")[2]) > _TYPED_PLACES
        self.sampled[at] += 1
        if self.sampled[at] > _SAMPLED_NUMBERS and not self.checks_every_number and at not in self.shown:
            self._plain.add(at)
        if is_computed or at not in self._plain:
            code = self.xml.format_code(row, self.left + at)
            if code == LOCAL_DATE and 0 <= number < _LAST_DAY_NUMBER:
                return self._local_date(number)
            if format := number_format(code):
                if format.is_code and number.is_integer():
                    self.coded.add(at)
                if at in self.shown or (format.is_code and number.is_integer() and at not in self.bare):
                    return self._marked(format.show(Decimal(text)))
                if is_computed:
                    text = f"{format.rounded(Decimal(text)) or Decimal(0):f}"
                self._note_places(at, Decimal(text), format.places)
            elif "." in text and not is_computed:
                self._note_places(at, Decimal(text), len(text.partition(".")[2]))
        if "." not in text:
            return text
        self.fractional.add(at)
        return text.replace(".", self.mark)

    def _marked(self, shown: str) -> str:
        return shown if self.mark == "." else shown.translate(str.maketrans(".,", ",."))

    def _note_places(self, at: int, number: Decimal, places: int) -> None:
        if places and self.sampled[at] <= _SAMPLED_NUMBERS:
            self.fractional.add(at)
            self.places[at] = max(places, self.places.get(at, 0))
            if self._places_seen.setdefault((at, number), places) != places:
                self.lookalikes.add(at)

    def _long_integer(self, number: float, row: int, at: int) -> str:
        """Programs write more digits than a float can hold."""
        stored = self.xml.stored_value(row, self.left + at)
        return stored if stored.removeprefix("-").isdigit() else f"{Decimal(f'{number:.{limits.SHEET_DIGITS}g}'):f}"

    def _local_date(self, days: float) -> str:
        length = timedelta(seconds=round(days * 86400))
        if days < 1:
            return show_time(length, "")
        start = datetime(1904, 1, 1) if self.xml.counts_from_1904 else datetime(1899, 12, 30)
        return str(start + length).removesuffix(" 00:00:00")
