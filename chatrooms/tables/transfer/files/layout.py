"""Finds the table in a file: its header, below any title, and its rows of data."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median_high

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import TOO_LARGE
from chatrooms.core.errors.transfer import AMBIGUOUS_FILE, UNREADABLE_FILE
from chatrooms.tables.shapes import MAX_COLUMNS, MAX_NAME
from chatrooms.tables.transfer import formulas, limits
from chatrooms.tables.transfer.files.sources import NO_SEPARATOR, Source
from chatrooms.tables.transfer.shapes import ImportOptions
from chatrooms.tables.transfer.values import dates, numbers
from chatrooms.tables.transfer.values.missing import is_missing

_SAMPLED_ROWS = 40
_BATCH_ROWS = 4000
_BATCH_CHARACTERS = 2 * limits.MB
_FOOTER = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|[合總总小][計计]|總和|总和|```", re.IGNORECASE)


@dataclass(frozen=True)
class Batch:
    """Some rows, held by column, since a column's cells are best read together."""

    row_numbers: list[int]
    columns: list[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    source: Source
    options: ImportOptions
    header_row: int
    headers: tuple[str, ...]

    def batches(self) -> Iterator[Batch]:
        """The rows of data. Blank ones are left out, and short ones are padded."""
        first = max(self.header_row + 1, self.options.first_row or 0)
        width, size = len(self.headers), 0
        most_rows = min(limits.MAX_ROWS, limits.MAX_CELLS // width)
        row_numbers: list[int] = []
        rows: list[list[str]] = []
        for number, row in islice(self.source.rows(), first - 1, self.options.last_row):
            if number - first >= most_rows:
                raise TOO_LARGE(
                    _("A file may have at most {rows} rows and {cells} cells.").format(
                        rows=f"{limits.MAX_ROWS:,}", cells=f"{limits.MAX_CELLS:,}"
                    )
                )
            text = "".join(row)
            if not text or text.isspace():
                continue
            if len(row) != width or "\0" in text:
                row = self._fitted(number, row)
            if len(rows) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
                yield Batch(row_numbers, list(zip(*rows, strict=True)))
                row_numbers, rows, size = [], [], 0
            row_numbers.append(number)
            rows.append(row)
            size += len(text)
        if rows:
            if self.options.last_row is None:
                _refuse_footer(row_numbers[-1], rows[-1])
            yield Batch(row_numbers, list(zip(*rows, strict=True)))

    def row_number(self, position: int) -> int:
        """Of the row of data at this position, from 1."""
        return next(islice((number for batch in self.batches() for number in batch.row_numbers), position - 1, None))

    def _fitted(self, number: int, row: list[str]) -> list[str]:
        width = len(self.headers)
        if "".join(row[width:]).strip():
            raise UNREADABLE_FILE(
                _(
                    "Row {number} has {cells} cells, but the header in row {header_row} has {width}. Put "
                    "quotes around a value that holds the separator, or set `header_row` if the header is another row."
                ).format(number=number, cells=len(row), header_row=self.header_row, width=width),
                row=number,
                parameter="header_row",
            )
        # Fixed-width exports pad with NULs.
        cells = [cell.rstrip("\0") for cell in row[:width]]
        _refuse_nul(number, cells)
        return cells + [""] * (width - len(cells))


@dataclass(frozen=True)
class _Row:
    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def has_values(self) -> bool:
        return any(map(_is_value, self.filled))


def folded(name: str) -> str:
    """The form in which names match, whatever their case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def header_name(cell: str) -> str:
    return formulas.restored(cell).strip()[:MAX_NAME].strip()


def find_layout(source: Source, options: ImportOptions, column_names: Collection[str] = ()) -> Layout:
    """With `column_names`, the header is the row that names the most of them."""
    sample = _sample(source, options.header_row or 1)
    if not sample:
        raise UNREADABLE_FILE(
            _("The file is empty.") if not options.header_row else _("`header_row` is past the last row.")
        )
    if options.header_row == 0:
        header = _Row(0, [""] * max(len(row.cells) for row in sample))
    elif options.header_row:
        header = sample[0]
    else:
        header = _row_with_most_names(sample, column_names) or _first_row_below_titles(sample)
    _refuse_nul(header.number, header.cells)
    if len(header.cells) == 1 and not options.separator and source.is_csv:
        source = replace(source, separator=NO_SEPARATOR)
    if options.first_row is None and options.header_row != 0:
        _refuse_units([row for row in sample if row.number > header.number])
    names = [header_name(cell) for cell in header.cells]
    if any(names[MAX_COLUMNS:]):
        raise TOO_LARGE(_("A table may have at most {most} columns.").format(most=MAX_COLUMNS))
    return Layout(source, options, header.number, tuple(names[:MAX_COLUMNS]))


def _sample(source: Source, start: int) -> list[_Row]:
    rows = islice(source.rows(), start - 1, limits.MAX_ROWS)
    filled = (_Row(number, cells[: limits.SHEET_COLUMNS]) for number, cells in rows if "".join(cells).strip())
    return list(islice(filled, _SAMPLED_ROWS))


def _row_with_most_names(sample: list[_Row], column_names: Collection[str]) -> _Row | None:
    wanted = set(map(folded, column_names))

    def matches(row: _Row) -> int:
        return len(wanted.intersection(folded(header_name(cell)) for cell in row.filled))

    best = max(sample, key=matches)
    return best if matches(best) else None


def _first_row_below_titles(sample: list[_Row]) -> _Row:
    usual = median_high(len(row.filled) for row in sample)
    position = next((at for at in range(len(sample)) if not _is_title(sample, at, usual)), 0)
    header = sample[position]
    if position == 0:
        return header
    above, below = sample[position - 1], sample[position + 1 :]
    stands_apart = any(sample[at].number + 1 < sample[at + 1].number for at in range(position))
    is_comment = above.filled[0].startswith(("#", "```"))
    heads_values = not header.has_values and any(row.has_values for row in below)
    if stands_apart or is_comment or heads_values:
        return header
    if header.has_values and len(above.filled) > 1:
        return above
    raise AMBIGUOUS_FILE(
        _("Row {above} may be the header, or a title above it. Set `header_row` to {above} or {header}.").format(
            above=above.number, header=header.number
        ),
        parameter="header_row",
        choices=[above.number, header.number],
    )


def _is_title(sample: list[_Row], position: int, usual: int) -> bool:
    """Whether the row is much narrower than the table, or is narrower and reads like `Exported: today`."""
    row, following = sample[position], sample[position + 1 : position + 2]
    count = len(row.filled)
    if not following or count >= usual:
        return False
    is_note = row.has_values or row.filled[0].endswith((":", "：")) or row.filled[0].startswith("#")
    return count * 2 <= usual or is_note or following[0].number > row.number + 1


def _is_value(text: str) -> bool:
    return any(numbers.read_number(text, mark) for mark in numbers.MARKS) or any(
        dates.read_moment(text, order) for order in dates.ORDERS
    )


def _refuse_nul(number: int, cells: list[str]) -> None:
    if "\0" in "".join(cells):
        raise UNREADABLE_FILE(
            _("Row {number} holds a NUL character, which text cannot. If the file is UTF-16, set `encoding`.").format(
                number=number
            ),
            row=number,
            parameter="encoding",
        )


def _refuse_units(rows: list[_Row]) -> None:
    """A first row with words only above columns of numbers would turn all those columns into text."""
    if len(rows) < 3 or rows[0].cells[0].strip():
        return
    first = rows[0]
    positions = [at for at, cell in enumerate(first.cells) if not is_missing(cell)]
    below = [[row.cells[at] for row in rows[1:] if at < len(row.cells) and row.cells[at]] for at in positions]
    if positions and not first.has_values and all(cells and all(map(_is_value, cells)) for cells in below):
        raise AMBIGUOUS_FILE(
            _(
                "Row {number} looks like units, not data. Set `first_row` to {following} to leave it "
                "out, or to {number} to import it."
            ).format(number=first.number, following=first.number + 1),
            row=first.number,
            parameter="first_row",
            choices=[first.number + 1, first.number],
        )


def _refuse_footer(number: int, cells: list[str]) -> None:
    label, *figures = _Row(number, cells).filled or [""]
    is_footer = len(cells) > 1 and _FOOTER.fullmatch(label.rstrip(":：")) and all(map(_is_value, figures))
    if is_footer:
        raise AMBIGUOUS_FILE(
            _(
                "Row {number} ('{label}') looks like a total or footer. Set `last_row` to {previous} "
                "to leave it out, or to {number} to import it."
            ).format(number=number, label=label, previous=number - 1),
            row=number,
            parameter="last_row",
            choices=[number - 1, number],
        )
