"""How the layers above take part in a schema change. They register in `AppConfig.ready()`."""

from collections.abc import Callable, Iterable

from chatrooms.tables.schema.snapshot import Snapshot

Recompile = Callable[[Snapshot, list[str]], Iterable[str]]
"""Given the new snapshot and ids of dependents, gives the ids of those that no longer compile."""

recompilers: dict[str, Recompile] = {}


def on_recompile(kind: str, handler: Recompile) -> None:
    recompilers[kind] = handler
