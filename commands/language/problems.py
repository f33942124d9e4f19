"""What the checker found, and where."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from chatrooms.core.schemas import Shape, format_path

Location = tuple[str | int, ...]


class Position(Shape):
    """Character offsets in an expression, from 0."""

    start: int
    end: int


class Problem(Shape):
    path: str = Field(examples=["definition.steps[1].steps[0].where"])
    error: str
    message: str
    hint: str | None = Field(None, exclude_if=lambda hint: hint is None)
    position: Position | None = Field(None, exclude_if=lambda position: position is None)


@dataclass
class Report:
    errors: list[Problem] = field(default_factory=list)
    advisories: list[Problem] = field(default_factory=list)
    muted: set[Location] = field(default_factory=set)
    """Places whose shape is wrong. Their placeholder values must not cause further errors."""
    as_written: Callable[[Location], Location] = tuple
    """Leads from a lowered step back to what its author wrote."""

    def path(self, location: Location) -> str:
        return format_path(self.as_written(location))

    def error(self, location: Location, error: str, message: str, hint: str | None = None, **more: Any) -> None:
        written = self.as_written(location)
        if not any(written[:length] in self.muted for length in range(1, len(written) + 1)):
            self.errors.append(Problem(path=format_path(written), error=error, message=message, hint=hint, **more))

    def advise(self, location: Location, error: str, message: str, hint: str | None = None) -> None:
        self.advisories.append(Problem(path=self.path(location), error=error, message=message, hint=hint))
