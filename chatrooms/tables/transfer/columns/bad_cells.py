"""The cells that keep a file from being imported, reported together so that one round corrects them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from heapq import nsmallest
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.tables import INVALID_VALUE
from chatrooms.tables.limits import FAULTS_LISTED

_SHOWN_CHARACTERS = 60


@dataclass(frozen=True, order=True)
class BadCell:
    row: int
    position: int
    """Of the column in the file, from 1."""
    header: str
    column: str
    value: str
    cause: str


@dataclass
class BadCells:
    """Keeps the first few in the file's order, and counts the rest."""

    first: list[tuple[BadCell, str]] = field(default_factory=list)
    """Each with the complaint of its column's type."""
    count: int = 0

    def add(self, cells: Iterable[tuple[BadCell, str]], count: int) -> None:
        self.first = nsmallest(FAULTS_LISTED, [*self.first, *cells])
        self.count += count

    def refuse(self) -> None:
        """Does nothing if there are none."""
        if not self.count:
            return
        cell, complaint = self.first[0]
        message = _("{cell} {complaint}.").format(
            cell=cell_text(cell.row, cell.column, cell.value), complaint=complaint
        )
        in_file: dict[str, Any] = {"position": cell.position, "header": cell.header} if cell.header else {}
        refusal = INVALID_VALUE(message, row=cell.row, column=cell.column, **in_file)
        raise listing(refusal, [each for each, _complaint in self.first], self.count)


def listing(refusal: Refusal, cells: list[BadCell], count: int) -> Refusal:
    """The refusal of the first cell, with the others."""
    message = refusal.message
    if count > 1:
        message = _("{message} Other cells to correct: {count}.").format(message=message, count=f"{count - 1:,}")
    listed = {"bad_cells": list(map(asdict, cells)), "more_bad_cells": count - len(cells)}
    return refusal.kind(message, **refusal.extra | listed)


def shortened(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…"


def cell_text(row: int, column: str, value: str) -> str:
    return _("Row {row}, column {column}: '{text}'").format(row=row, column=column, text=value)
