"""How far an import or export has come. The work tells whoever is listening, and with nobody it costs nothing."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Literal, TypeVar

_T = TypeVar("_T")
Stage = Literal["checking", "saving", "exporting"]
_ROWS_A_STEP = 1000

listener = ContextVar[Callable[[Stage, int], None] | None]("listener", default=None)
"""Is told of each further number of rows. It may raise, to stop the work, and must not query the database."""


def advance(stage: Stage, rows: int) -> None:
    if tell := listener.get():
        tell(stage, rows)


def counted(stage: Stage, rows: Iterator[_T]) -> Iterator[_T]:
    def counting() -> Iterator[_T]:
        count = 0
        for count, row in enumerate(rows, start=1):
            if count % _ROWS_A_STEP == 0:
                advance(stage, _ROWS_A_STEP)
            yield row
        advance(stage, count % _ROWS_A_STEP)

    return counting() if listener.get() else rows
