"""An import as a list of steps, each one call of an ordinary service."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.db import transaction
from pydantic import BaseModel

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.tables.schema.loading import refreshed
from composer.room_files.references import Directory
from composer.room_files.schemas import Kind, RoomChange

Action = Callable[[RoomAccess], object]
_Shape = TypeVar("_Shape", bound=BaseModel)


@dataclass(frozen=True)
class Step:
    name: str
    action: Action


@dataclass
class Plan:
    """`structure` comes before the records and `behaviour` after them, so that old records set off no new trigger.

    `restrictions` come last, since the importer may fail the `run_if` of a command that a trigger in the file runs.
    """

    structure: list[Step] = field(default_factory=list)
    behaviour: list[Step] = field(default_factory=list)
    restrictions: list[Step] = field(default_factory=list)
    changes: list[RoomChange] = field(default_factory=list)
    unchanged: int = 0

    def differs(self, kind: Kind, name: str, wanted: Any, live: Any, ignore: Collection[str] = ()) -> bool:
        """Notes how a shape or a dict of the file compares with its namesake in the room."""
        if live is None:
            self.changes.append(RoomChange(kind=kind, name=name, action="add"))
            return True
        new, old = dict(wanted), dict(live)
        fields = [key for key in new | old if new.get(key) != old.get(key) and key not in ignore]
        if fields:
            self.changes.append(RoomChange(kind=kind, name=name, action="update", fields=fields))
        else:
            self.unchanged += 1
        return bool(fields)


def resolved(access: RoomAccess, shape: type[_Shape], value: Any) -> _Shape:
    """A part of the file as the request that it stands for."""
    return parse(shape, Directory(access).with_ids(value))


def take_steps(access: RoomAccess, steps: Sequence[Step]) -> None:
    """A step that is refused is tried again after the others, since it may need one of them."""
    waiting = list(steps)
    while waiting:
        refused = []
        for step in waiting:
            try:
                with transaction.atomic():
                    step.action(refreshed(access))
            except Refusal as refusal:
                if refusal.status >= 500:
                    raise
                refused.append((step, refusal))
        if len(refused) == len(waiting):
            raise _summary(refused)
        waiting = [step for step, _refusal in refused]


def _summary(refused: Sequence[tuple[Step, Refusal]]) -> Refusal:
    problems = [{"name": step.name, "error": each.code, "message": each.message} for step, each in refused[:100]]
    message = " ".join(f"{each['name']}: {each['message']}" for each in problems[:3])
    return refused[0][1].kind(message, problems=problems)
