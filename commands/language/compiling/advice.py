"""Follows what steps read and write, to advise on slips that are legal but seldom meant."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from chatrooms.core.places import place_in_words
from chatrooms.expressions import Table, Value, field_text
from commands.language.problems import Location, Report


@dataclass(eq=False)
class Binding:
    """What a `$name` stands for."""

    name: str
    value: Value
    location: Location
    loops: tuple[Location, ...] = ()
    """The loops that take it anew each time round."""
    settable: bool = False
    from_input: bool = False
    writes_before: int = 0
    is_read: bool = False


@dataclass(frozen=True)
class Write:
    table: Table
    column_ids: frozenset[str]
    location: Location
    loops: tuple[Location, ...]


@dataclass(frozen=True)
class SnapshotUse:
    """A column of a named row, in a value that is written back to the same table."""

    binding: Binding
    column_id: str
    write_number: int
    location: Location


@dataclass
class Ledger:
    inputs_read: set[str] = field(default_factory=set)
    made_to_be_read: list[Binding] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    snapshot_uses: list[SnapshotUse] = field(default_factory=list)

    def advise(self, report: Report, inputs: Mapping[str, Location]) -> None:
        for name, location in inputs.items():
            if name not in self.inputs_read:
                message = _("Nothing uses the input '{name}'.").format(name=name)
                report.advise(location, "unused_input", message, _("Use it or remove it."))
        for binding in self.made_to_be_read:
            if not binding.is_read:
                report.advise(binding.location, "unused_result", _("Nothing uses ${name}.").format(name=binding.name))
        for use in self.snapshot_uses:
            self._advise_if_stale(report, use)

    def _advise_if_stale(self, report: Report, use: SnapshotUse) -> None:
        for write in self._writes_since(use):
            if use.column_id in write.column_ids:
                column = field_text(write.table.label(write.table.column(use.column_id)))
                stale = _("{value} is the value from when its step ran, and {step} may have changed that column since.")
                hint = _("Write {value} for the value as it stands now, or get the record again.")
                step = place_in_words(report.path(write.location))
                message = stale.format(value=f"${use.binding.name}{column}", step=step)
                report.advise(use.location, "stale_snapshot", message, hint.format(value=f"$row{column}"))
                return

    def _writes_since(self, use: SnapshotUse) -> Iterable[Write]:
        reader = self.writes[use.write_number]
        repeating = set(reader.loops) - set(use.binding.loops)
        for number in range(use.binding.writes_before, len(self.writes)):
            write = self.writes[number]
            came_first = number < use.write_number and not _in_other_branch(write.location, reader.location)
            if came_first or repeating.intersection(write.loops):
                yield write


def _in_other_branch(one: Location, other: Location) -> bool:
    parting = next(({left, right} for left, right in zip(one, other, strict=False) if left != right), None)
    return parting == {"then", "else"}
