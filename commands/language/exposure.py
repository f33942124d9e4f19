"""What a command's output and messages can show that its runner may not read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from chatrooms.expressions import Usage
from chatrooms.tables.schema.snapshot import Snapshot
from commands.language.compiler import Compilation
from commands.language.compiling.function import Reading
from commands.language.problems import Location
from commands.language.proofs import GIVEN, Proofs
from commands.language.readings import SENT_KEYS, all_steps, place_of

_RESULT_KEYS = ("value", "in", "table", "row", "where", "order_by", "limit", "inputs", "query")
"""The keys of a step that decide what its name holds."""
_DECIDING_KEYS = ("condition", "in", "while")
"""Those that decide whether, or how often, its inner steps run."""


def exposed(snapshot: Snapshot, compilation: Compilation, run_if: str = "") -> set[tuple[str, str | None]]:
    """By id: the tables whose records, and the columns whose cells, it may show to someone who cannot read them."""
    proofs, flow = Proofs(snapshot, compilation, run_if), _Flow(snapshot, compilation)
    sent_on = set(map(id, flow.behind(filter(flow.goes_to_others, flow.shown))))
    found: set[tuple[str, str | None]] = set()
    for reading in flow.behind(flow.shown):
        # What the runner may read, a message's other recipients may not.
        is_private = id(reading) not in sent_on
        for table in map(snapshot.table, reading.usage.all_tables):
            if table.member_access == "none" or (
                table.read_rule
                and not (proofs.may_read(reading, table, None) if is_private else proofs.was_chosen(reading, table))
            ):
                found.add((table.id, None))
            for column in table.columns:
                is_guarded = column.read_rule and (table.id, column.id) in reading.usage.all_columns
                if is_guarded and not (is_private and proofs.may_read(reading, table, column)):
                    found.add((table.id, column.id))
    return found


def shown_usage(snapshot: Snapshot, compilation: Compilation) -> Iterator[Usage]:
    """What the output and messages read, and what went into that."""
    flow = _Flow(snapshot, compilation)
    return (reading.usage for reading in flow.behind(flow.shown))


class _Flow:
    """How values pass from one place of a definition to another: through names, and through the cells it writes."""

    def __init__(self, snapshot: Snapshot, compilation: Compilation) -> None:
        self.snapshot = snapshot
        self.steps: dict[Location, dict[str, Any]] = dict(all_steps(compilation.steps))
        self.shown: list[Reading] = []
        self.sources: dict[str, list[Reading]] = defaultdict(list)
        self.written: dict[str, list[Reading]] = defaultdict(list)
        deciding: dict[Location, list[Reading]] = defaultdict(list)
        calls: dict[Location, list[Reading]] = defaultdict(list)
        # Declaring an input only limits what it accepts.
        for reading in (each for each in compilation.readings if each.location[1] != "inputs"):
            step_at, key = place_of(reading.called_at or reading.location)
            step = self.steps.get(step_at, {})
            if step.get("kind") == "call":
                calls[step_at].append(reading)
            elif reading.location[1] == "output" or key in SENT_KEYS:
                self.shown.append(reading)
            if key in _DECIDING_KEYS:
                deciding[step_at].append(reading)
            if place_of(reading.location)[1] == "values":
                self.written[str(reading.location[-1])].append(reading)
            # The row that an insert gives is the runner's own work.
            if reading.called_at or (key in _RESULT_KEYS and step.get("kind") != "insert"):
                for name in (step.get("name") or ("item" if step.get("kind") == "for_each" else ""), step.get("index")):
                    self.sources[name or ""].append(reading)
        for step_at, step in self.steps.items():
            if step["kind"] == "set":
                around = (step_at[:length] for length in range(2, len(step_at), 2))
                self.sources[step["name"]] += (reading for outer in around for reading in deciding[outer])
        for readings in calls.values():
            messages = [each for each in readings if each.called_at and each.location[-1] in SENT_KEYS]
            # A callee's names are not followed, and its inputs are whatever the call gave it.
            names = {name for message in messages for name in _names(message.usage)}
            self.shown += readings if names - (GIVEN - {"input"}) else messages

    def goes_to_others(self, shown: Reading) -> bool:
        """A callee's steps are not at hand, so any of its messages may."""
        step = self.steps.get(place_of(shown.called_at or shown.location)[0], {})
        return step.get("kind") == "call" or step.get("recipients") not in (None, "$user", ["$user"])

    def behind(self, readings: Iterable[Reading]) -> Iterator[Reading]:
        """These, and all that went into them."""
        waiting, sources, written = list(readings), dict(self.sources), dict(self.written)
        while waiting:
            yield (reading := waiting.pop())
            if not reading.called_at:
                waiting += (source for name in _names(reading.usage) for source in sources.pop(name, ()))
            for _table_id, column_id in reading.usage.all_columns:
                for key in (column_id, self.snapshot.columns_by_id[column_id][1].name):
                    waiting += written.pop(key, ())


def _names(usage: Usage) -> set[str]:
    return {name for name, *_path in usage.references}
