from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field

from commands.language.compiling.context import Site
from commands.language.parts import Part
from commands.language.words.expressions import Speaker


class Step(Part):
    """A subclass's docstring is its entry in the language reference."""

    example: ClassVar[dict[str, Any]]
    writes: ClassVar[bool] = False

    kind: str
    name: str | None = Field(None, max_length=100)

    def compile(self, site: Site) -> None:
        """Reports the step's errors, emits its statements and defines its name."""
        raise NotImplementedError

    def words(self, say: Speaker) -> str:
        raise NotImplementedError

    def blocks(self) -> dict[str, Sequence[object]]:
        """The steps inside this one, by key."""
        return {}
