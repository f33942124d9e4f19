"""Refusals that several services word alike."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.errors.tables import CONVERSION_FAILED, INVALID_EXPRESSION, UNKNOWN_NAMES
from chatrooms.expressions.problems import Problem

ROWS_NAMED = 100
_ROWS_IN_MESSAGE = 5
_VALUE_LENGTH = 60


def refusal_for(problem: Problem, subject: str = "") -> Refusal:
    kind = FORBIDDEN if problem.error == "forbidden" else UNKNOWN_NAMES.get(problem.error, INVALID_EXPRESSION)
    return kind(f"{subject}: {problem}" if subject else str(problem), hint=problem.hint, position=problem.start)


def rows_refusal(reason: str, rows: Sequence[tuple[int, str]], count: int) -> Refusal:
    """The refusal of a schema change because of these records, each given as an id and a value."""
    shown = [(record_id, value[:_VALUE_LENGTH]) for record_id, value in rows]
    named = [f"#{id_} ({value})" if value else f"#{id_}" for id_, value in shown[:_ROWS_IN_MESSAGE]]
    message = _("{reason} Nothing was changed. Records in the way ({count}): {records}").format(
        reason=reason, count=count, records=", ".join(named + ["…"] * (count > len(named)))
    )
    return CONVERSION_FAILED(
        message, count=count, rows=[{"record_id": id_, "value": value or None} for id_, value in shown]
    )
