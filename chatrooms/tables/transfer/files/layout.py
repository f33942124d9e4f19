"""Finds the table in a file: its header, below any title, and its rows of data."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median_high
from typing import NoReturn

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import TOO_LARGE
from chatrooms.core.errors.transfer import AMBIGUOUS_FILE, UNREADABLE_FILE
from chatrooms.tables.notation import kinds
from chatrooms.tables.notation.missing import is_missing
from chatrooms.tables.schemas import MAX_COLUMNS, MAX_NAME
from chatrooms.tables.transfer import formulas, limits
from chatrooms.tables.transfer.files.extra_rows import ExtraRows
from chatrooms.tables.transfer.files.sources import NO_SEPARATOR, Source
from chatrooms.tables.transfer.schemas import ImportOptions

_SAMPLED_ROWS = 40
_BATCH_ROWS = 4000
_BATCH_CHARACTERS = 2 * limits.MB
_ROWS_IN_SIGHT = 200
_SHOWN_CHARACTERS = 60
_YEAR = re.compile(r"(19|20)\d\d")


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
    left_out: frozenset[int] | None = None
    """The rows that are not imported. Once the first pass has found them, no other looks for them."""

    @property
    def first_row(self) -> int:
        return max(self.header_row + 1, self.options.first_row or 0)

    def batches(self, found: set[int] | None = None) -> Iterator[Batch]:
        """The records. The first pass adds to `found` the numbers of the rows that the caller chose to skip."""
        found = set() if found is None else found
        above = _Rows([], [], "")
        for part, is_end in self._filled_rows(found):
            row_numbers, rows, skipped = part.numbers, part.rows, self.left_out
            if skipped is None:
                skipped = self._extra_rows(above, part, is_end)
                found |= skipped
                above = _Rows(row_numbers[-_ROWS_IN_SIGHT:], rows[-_ROWS_IN_SIGHT:], "")
            if skipped:
                rows = [row for number, row in zip(row_numbers, rows, strict=True) if number not in skipped]
                row_numbers = [number for number in row_numbers if number not in skipped]
            if rows:
                yield Batch(row_numbers, list(zip(*rows, strict=True)))

    def texts(self, batch: Batch, position: int) -> Sequence[str]:
        cells = batch.columns[position]
        return formulas.all_restored(cells) if self.source.is_csv else cells

    def _extra_rows(self, above: "_Rows", part: "_Rows", is_end: bool) -> frozenset[int]:
        """The numbers of those to skip. Asks about them, unless the caller has said."""
        options = self.options
        if options.extra_rows == "import":
            return frozenset()
        seen = above + part
        found = ExtraRows(self.headers, seen.numbers, seen.rows).find(seen.text, is_end)
        found = {at for at in found if at >= len(above.rows)}
        end = len(seen.rows)
        while is_end and end - 1 in found:
            end -= 1
        if options.last_row is not None:
            found = {at for at in found if at < end}
        if found and options.extra_rows is None:
            first = min(found)
            _ask_about(_Row(seen.numbers[first], seen.rows[first]), seen.numbers[-1] if first >= end else None)
        return frozenset(seen.numbers[at] for at in found)

    def _filled_rows(self, left_out: set[int]) -> Iterator[tuple["_Rows", bool]]:
        """In parts, each with whether it is the last. Blank ones are left out, and short ones are padded."""
        first, workbook = self.first_row, self.source.workbook
        hidden = workbook.hidden_rows if workbook and self.options.hidden_rows != "import" else ()
        width, size = len(self.headers), 0
        most_rows = min(limits.MAX_ROWS, limits.MAX_CELLS // width)
        row_numbers: list[int] = []
        rows: list[list[str]] = []
        texts: list[str] = []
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
            if number in hidden:
                _require_choice_for_hidden(self.options, _Row(number, row))
                left_out.add(number)
                continue
            if len(row) != width or "\0" in text:
                row = self._fitted(number, row)
            if len(rows) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
                # The last rows wait for the next part, so that a footer is never split.
                end = len(rows) - min(_ROWS_IN_SIGHT, len(rows) // 2)
                yield _Rows(row_numbers[:end], rows[:end], "".join(texts[:end])), False
                row_numbers, rows, texts = row_numbers[end:], rows[end:], texts[end:]
                size = sum(map(len, texts))
            row_numbers.append(number)
            rows.append(row)
            texts.append(text)
            size += len(text)
        if rows:
            yield _Rows(row_numbers, rows, "".join(texts)), True

    def _fitted(self, number: int, row: list[str]) -> list[str]:
        width = len(self.headers)
        if "".join(row[width:]).strip():
            raise UNREADABLE_FILE(
                _(
                    "Row {number} has {cells} cells, but the header in row {header_row} has {width}. Put "
                    "quotes around a value that holds the separator, or set `header_row` if the header is another row."
                ).format(number=number, cells=len(row), header_row=self.header_row, width=width),
                row=number,
                cells=len(row),
                width=width,
                parameter="header_row",
            )
        # Fixed-width exports pad with NULs.
        cells = [cell.rstrip("\0") for cell in row[:width]]
        _refuse_nul(number, cells)
        return cells + [""] * (width - len(cells))


@dataclass(frozen=True)
class _Rows:
    numbers: list[int]
    rows: list[list[str]]
    text: str
    """All that they hold, for a quick search."""

    def __add__(self, other: "_Rows") -> "_Rows":
        return _Rows(self.numbers + other.numbers, self.rows + other.rows, self.text + other.text)


@dataclass(frozen=True)
class _Row:
    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def label(self) -> str:
        return " ".join(self.filled)[:_SHOWN_CHARACTERS]

    @property
    def has_values(self) -> bool:
        return any(map(kinds.is_value, self.filled))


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
            _("The file is empty.") if not options.header_row else _("`header_row` is past the last row."),
            **({"parameter": "header_row"} if options.header_row else {"is_empty": True}),
        )
    if options.header_row == 0:
        header = _Row(0, [""] * max(len(row.cells) for row in sample))
    elif options.header_row:
        header = sample[0]
    elif named := _row_with_most_names(sample, column_names):
        header = named
    else:
        header = _first_row_below_titles(sample)
        _refuse_record_as_header(header, sample)
    _refuse_nul(header.number, header.cells)
    if len(header.cells) == 1 and not options.separator and source.is_csv:
        source = replace(source, separator=NO_SEPARATOR)
    if options.first_row is None and options.header_row == 0:
        _refuse_title_as_record(sample)
    elif options.first_row is None:
        _refuse_units(header, [row for row in sample if row.number > header.number])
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


def _position_below_titles(sample: list[_Row]) -> int:
    usual = median_high(len(row.filled) for row in sample)
    return next((at for at in range(len(sample)) if not _is_title(sample, at, usual)), 0)


def _first_row_below_titles(sample: list[_Row]) -> _Row:
    position = _position_below_titles(sample)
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


def _refuse_record_as_header(header: _Row, sample: list[_Row]) -> None:
    """A header has a word above numbers or dates. A row that is like those below it may be the first record."""
    below = [row.cells for row in sample if row.number > header.number]
    alike = []
    for at, cell in enumerate(header.cells):
        if is_missing(cell):
            continue
        kind = kinds.kind_of(cell)
        under = [kinds.kind_of(row[at]) for row in below if at < len(row) and not is_missing(row[at])]
        usual = max(under, key=under.count, default=kind)
        if usual and kind != usual:
            return
        if usual:
            alike.append(cell.strip())
    are_years = len(alike) > 1 and all(map(_YEAR.fullmatch, alike))
    if alike and not are_years:
        message = _(
            "Row {number} ('{label}') looks like a record, not column names. Set `header_row` to 0 if there is no "
            "header, or to {number}."
        )
        raise AMBIGUOUS_FILE(
            message.format(number=header.number, label=header.label),
            row=header.number,
            value=header.label,
            parameter="header_row",
            choices=[0, header.number],
        )


def _refuse_title_as_record(sample: list[_Row]) -> None:
    first = sample[_position_below_titles(sample)].number
    if first != sample[0].number:
        message = _("Row {number} looks like a title. Set `first_row` to {first} to leave it out, or to {number}.")
        raise AMBIGUOUS_FILE(
            message.format(number=sample[0].number, first=first),
            row=sample[0].number,
            value=sample[0].label,
            parameter="first_row",
            choices=[first, sample[0].number],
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


def _refuse_units(header: _Row, rows: list[_Row]) -> None:
    """A first row with words only above columns of numbers would turn all those columns into text."""
    if len(rows) < 3 or rows[0].cells[0].strip() not in ("", header.cells[0].strip()):
        return
    first = rows[0]
    positions = [at for at, cell in enumerate(first.cells) if not is_missing(cell) and cell not in header.cells]
    below = [[row.cells[at] for row in rows[1:] if at < len(row.cells) and row.cells[at]] for at in positions]
    if positions and not first.has_values and all(cells and all(map(kinds.is_value, cells)) for cells in below):
        raise AMBIGUOUS_FILE(
            _(
                "Row {number} looks like units, not data. Set `first_row` to {following} to leave it "
                "out, or to {number} to import it."
            ).format(number=first.number, following=first.number + 1),
            row=first.number,
            value=first.label,
            parameter="first_row",
            choices=[first.number + 1, first.number],
        )


def _ask_about(row: _Row, last: int | None) -> NoReturn:
    """`last` is the file's last row, when no record follows this one."""
    choices: list[int] | list[str]
    if last:
        parameter, choices = "last_row", [row.number - 1, last]
        message = _(
            "Row {number} ('{label}') looks like a total or footer. Set `last_row` to {previous} "
            "to leave it out, or to {last} to import it."
        )
    else:
        parameter, choices = "extra_rows", ["skip", "import"]
        message = _(
            "Row {number} ('{label}') looks like a total, a note or a repeated header. Set `extra_rows` to 'skip' "
            "to leave out all such rows, or to 'import'."
        )
    raise AMBIGUOUS_FILE(
        message.format(number=row.number, label=row.label, previous=row.number - 1, last=last),
        row=row.number,
        value=row.label,
        parameter=parameter,
        choices=choices,
    )


def _require_choice_for_hidden(options: ImportOptions, row: _Row) -> None:
    if options.hidden_rows is None:
        message = _("Row {number} ('{label}') is hidden or filtered out. Set `hidden_rows` to 'skip' or 'import'.")
        raise AMBIGUOUS_FILE(
            message.format(number=row.number, label=row.label),
            row=row.number,
            value=row.label,
            parameter="hidden_rows",
            choices=["skip", "import"],
        )
