"""What is wrong with a name or an expression, worded so that its author can repair it."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from django.utils.translation import gettext as _

_LISTED_CHOICES = 20


@dataclass(frozen=True)
class Problem:
    """``start`` and ``end`` are character offsets in the expression, from 0."""

    error: str
    message: str
    hint: str | None = None
    start: int = 0
    end: int = 0

    def __str__(self) -> str:
        return f"{self.message} {self.hint}" if self.hint else self.message


class ProblemError(Exception):
    def __init__(self, error: str, message: str, hint: str | None = None, start: int = 0, end: int = 0) -> None:
        super().__init__(message)
        self.problem = Problem(error, message, hint, start, end)


def did_you_mean(name: str, choices: Iterable[str]) -> str | None:
    """A hint that names the nearest choice, or lists the choices when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if not by_folded:
        return None
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return _("Did you mean {name}?").format(name=by_folded[nearest[0]])
    listed = ", ".join(list(by_folded.values())[:_LISTED_CHOICES])
    unlisted = len(by_folded) - _LISTED_CHOICES
    return _("Choose from: {listed}").format(listed=listed) + (
        _(", and {unlisted} more.").format(unlisted=unlisted) if unlisted > 0 else "."
    )
