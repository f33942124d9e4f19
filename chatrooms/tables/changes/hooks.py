"""How the layers above take part in a schema change. They register in `AppConfig.ready()`."""

from collections.abc import Callable, Collection, Iterable

from chatrooms.core.hooks import Hook
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.schema.snapshot import Snapshot

Recompile = Callable[[Snapshot, list[str]], Iterable[str]]
"""Given the new snapshot and ids of dependents, gives the ids of those that no longer compile."""

recompilers: dict[str, Recompile] = {}

watch_things = Hook[[RoomAccess, str, Collection[str]], Callable[[], None]]()
"""Given a kind and ids before they change, gives the function that then puts the change in the room's history."""


def on_recompile(kind: str, handler: Recompile) -> None:
    recompilers[kind] = handler
