"""Messages with ``{expression}`` holes. ``{{`` and ``}}`` are literal braces."""

import re
from dataclasses import dataclass

from django.utils.translation import gettext as _

from chatrooms.expressions.problems import ProblemError
from chatrooms.expressions.schema import Schema
from chatrooms.expressions.syntax.parser import FIELD_PATTERN, TEXT_PATTERN, check_text
from chatrooms.expressions.syntax.printer import apply_edits, display

# Braces inside quoted text or a bracketed name do not end a hole.
_HOLE = rf"\{{(?P<hole>(?:{TEXT_PATTERN}|{FIELD_PATTERN}|[^'{{}}])*+)\}}"
_PIECE = re.compile(rf"\{{\{{|\}}\}}|{_HOLE}|[^{{}}]+|[{{}}]")


@dataclass(frozen=True)
class Hole:
    """``start`` is where ``text`` starts in the message."""

    text: str
    start: int


def split_template(text: str) -> list[str | Hole]:
    """The message's plain pieces and holes, in order. Raises ProblemError."""
    check_text(text)
    pieces: list[str | Hole] = []
    for found in _PIECE.finditer(text):
        if found["hole"] is not None:
            pieces.append(Hole(found["hole"], found.start("hole")))
        elif found[0] == "{":
            hint = _("Close it with }, or write {{ for a literal brace.")
            raise ProblemError("syntax_error", _("This { is never closed."), hint, *found.span())
        else:
            pieces.append(found[0][0] if found[0] in ("{{", "}}") else found[0])
    return pieces


def display_template(stored: str, schema: Schema) -> str:
    """The stored message with each column's current name."""
    holes = (found for found in _PIECE.finditer(stored) if found["hole"] is not None)
    return apply_edits(stored, ((*found.span("hole"), display(found["hole"], schema)) for found in holes))
