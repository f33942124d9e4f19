"""How the layers above take part in a schema change. They register in `AppConfig.ready()`."""

from collections.abc import Callable, Collection, Iterable, Mapping
from uuid import UUID

from chatrooms.core.hooks import Hook
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.schema.snapshot import Snapshot

Recompile = Callable[[Snapshot, list[str]], Iterable[str]]
"""Given the new snapshot and ids of dependents, gives the ids of those that no longer compile."""

recompilers: dict[str, Recompile] = {}

option_followers: list[Callable[[UUID, str, Mapping[str, str]], None]] = []
"""Each is given the room, the column and its renamed options, and changes what it has saved."""

watch_things = Hook[[RoomAccess, str, Collection[str]], Callable[[], None]]()
"""Given a kind and ids before they change, gives the function that then puts the change in the room's history."""


def on_recompile(kind: str, handler: Recompile) -> None:
    recompilers[kind] = handler


def follow_options(room_id: UUID, column_id: str, renamed: Mapping[str, str]) -> None:
    for follow in option_followers if renamed else ():
        follow(room_id, column_id, renamed)
