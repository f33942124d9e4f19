"""What a command's output and messages can show that its runner may not read."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from chatrooms.expressions import Usage
from chatrooms.tables.schema.snapshot import Snapshot
from commands.language.compiler import Compilation
from commands.language.compiling.function import Reading
from commands.language.problems import Location
from commands.language.steps.blocks import BLOCK_KEYS

_GIVEN = frozenset({"input", "user", "now", "today"})
_SENT_KEYS = ("message", "subject")
_RESULT_KEYS = ("value", "in", "table", "where", "order_by", "inputs", "query")
"""The keys of a step that decide what its name holds."""


def exposed(snapshot: Snapshot, compilation: Compilation) -> set[tuple[str, str | None]]:
    """By id: tables that some runner cannot read all rows of, and columns that have a `read` rule."""
    found: set[tuple[str, str | None]] = set()
    for usage in shown_usage(compilation):
        for table in map(snapshot.table, usage.all_tables):
            if table.member_access == "none" or (table.read_rule and not _reads_only_chosen_rows(usage)):
                found.add((table.id, None))
            found |= usage.all_columns & {(table.id, column.id) for column in table.columns if column.read_rule}
    return found


def _reads_only_chosen_rows(usage: Usage) -> bool:
    """A link input takes only a row that the runner can see."""
    names = _names(usage)
    return "input" in names and names <= _GIVEN and not usage.links and usage.all_columns == usage.columns


def _names(usage: Usage) -> set[str]:
    return {name for name, *_path in usage.references}


def shown_usage(compilation: Compilation) -> Iterator[Usage]:
    """What the output and messages read, and what went into the names that they use."""
    sources: dict[str | None, list[Reading]] = defaultdict(list)
    calls: dict[Location, list[Reading]] = defaultdict(list)
    waiting: list[Reading] = []
    for reading in compilation.readings:
        step_at, key = _place(reading.called_at or reading.location)
        if reading.called_at:
            calls[step_at].append(reading)
        elif reading.location[1] == "output" or key in _SENT_KEYS:
            waiting.append(reading)
        step = _step(compilation, step_at)
        # The row that an insert gives is the runner's own work.
        if reading.called_at or (key in _RESULT_KEYS and step.get("kind") != "insert"):
            sources[step.get("name") or ("item" if step.get("kind") == "for_each" else None)].append(reading)
    for readings in calls.values():
        for message in (each for each in readings if each.location[-1] in _SENT_KEYS):
            waiting += readings if _names(message.usage) - _GIVEN else [message]
    while waiting:
        reading = waiting.pop()
        yield reading.usage
        if not reading.called_at:
            waiting += (source for name in _names(reading.usage) for source in sources.pop(name, ()))


def _place(location: Location) -> tuple[Location, str | int | None]:
    """The innermost step of the command's own that holds this place, and the key of that step."""
    step_at: Location = ()
    rest = location[1:]
    while len(rest) > 1 and rest[0] in BLOCK_KEYS and isinstance(rest[1], int):
        step_at, rest = (*step_at, *rest[:2]), rest[2:]
    return step_at, rest[0] if step_at and rest else None


def _step(compilation: Compilation, step_at: Location) -> dict[str, Any]:
    step: Any = {"steps": compilation.steps}
    for key in step_at:
        step = step[key]
    return dict(step)
