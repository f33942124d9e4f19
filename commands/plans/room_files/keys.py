"""The stable keys of a room file. A thing keeps its key through renames, and in the rooms that import it."""

from collections import defaultdict
from hashlib import sha256
from uuid import UUID

from commands.plans.models import Origin


def key_of(id_: UUID | str) -> str:
    """It tells nothing of the id."""
    return sha256(f"room file key {id_}".encode()).hexdigest()[:12]


class Keys:
    """The keys of one room's things."""

    def __init__(self, room_id: UUID) -> None:
        self._imported = defaultdict[tuple[str, str], list[str]](list)
        origins = Origin.objects.filter(chatroom=room_id).order_by("created_at", "key")
        for kind, thing_id, key in origins.values_list("kind", "thing_id", "key"):
            self._imported[kind, thing_id].append(key)

    def exported(self, kind: str, thing_id: str) -> str:
        return self.all_of(kind, thing_id)[0]

    def all_of(self, kind: str, thing_id: str) -> list[str]:
        return [*self._imported.get((kind, thing_id), ()), key_of(thing_id)]
