"""What boards and calendars need of commands, which are a layer above."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse

from chatrooms.core.hooks import Hook
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.pages.fields import Field
from chatrooms.tables.writes.schemas import RunResult


@dataclass(frozen=True)
class CommandMove:
    command_id: str
    table_id: str
    record_id: int
    values: Sequence[tuple[Field, Any]]
    """What an edit would have written."""
    key: str
    """Goes into the run's idempotency key."""


command_names = Hook[[RoomAccess], Mapping[str, str]]()
"""By id, the commands that a person may run or change."""
record_commands = Hook[[RoomAccess, str], dict[str, str]]()
"""Those of them that have an input for one record of this table."""
run_move = Hook[[HttpRequest, RoomAccess, CommandMove], RunResult | HttpResponse]()
"""Runs the command, or gives its form if it needs more than the move tells."""
