"""Where in a definition a reading is, and the expressions that it was made from."""

from collections.abc import Iterator, Sequence
from typing import Any

from chatrooms.expressions.syntax.nodes import Node
from chatrooms.expressions.syntax.parser import parse
from chatrooms.expressions.syntax.templates import Hole, split_template
from commands.language.compiling.function import Reading
from commands.language.problems import Location
from commands.language.steps.blocks import BLOCK_KEYS

SENT_KEYS = ("message", "subject")


def place_of(location: Location) -> tuple[Location, str | int | None]:
    """The innermost step of the definition's own that holds this place, and the key of that step."""
    step_at: Location = ()
    rest = location[1:]
    while len(rest) > 1 and rest[0] in BLOCK_KEYS and isinstance(rest[1], int):
        step_at, rest = (*step_at, *rest[:2]), rest[2:]
    return step_at, rest[0] if step_at and rest else None


def all_steps(steps: Sequence[Any], block_at: Location = ("steps",)) -> Iterator[tuple[Location, dict[str, Any]]]:
    for index, step in enumerate(steps):
        yield (*block_at, index), step
        for key in BLOCK_KEYS:
            yield from all_steps(step.get(key) or (), (*block_at, index, key))


def expressions_of(reading: Reading) -> list[Node]:
    if place_of(reading.location)[1] in SENT_KEYS:
        return [parse(piece.text) for piece in split_template(reading.stored) if isinstance(piece, Hole)]
    return [parse(reading.stored)] if reading.stored else []
