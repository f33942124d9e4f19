"""Writes rows as CSV, in which no text runs as a formula."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

from chatrooms.tables.schema.column_types import ColumnType
from chatrooms.tables.transfer import formulas

Rows = Iterator[Sequence[str | None]]


class Heading(NamedTuple):
    name: str
    kind: ColumnType
    """The type of the column's values."""
    scale: int | None
    """The number of places, for a decimal column that has a fixed number. A formula has none."""


def write_csv(file: IO[bytes], headings: Sequence[Heading], rows: Rows) -> None:
    texts = [position for position, each in enumerate(headings) if not (each.kind.is_ordered or each.kind.is_boolean)]
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    # A lone column has no commas to show that its semicolons are not separators.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL if len(headings) == 1 else csv.QUOTE_MINIMAL)
    writer.writerow(formulas.defused(heading.name) for heading in headings)
    for row in rows:
        cells = list(row)
        for position in texts:
            if cell := cells[position]:
                cells[position] = formulas.defused(cell)
        writer.writerow(cells)
    text.detach()
