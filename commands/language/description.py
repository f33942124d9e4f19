"""Tells a whole definition in plain words. Of one with errors, it tells the steps as they were written."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from commands.language import limits, version1
from commands.language.compiler import Compilation
from commands.language.definition import Definition
from commands.language.input_fields import InputField
from commands.language.parts import read_part
from commands.language.problems import Location, Report
from commands.language.steps.blocks import read_step
from commands.language.words import phrases
from commands.language.words.expressions import Speaker
from commands.language.words.names import Namer


@dataclass(frozen=True)
class StepLine:
    depth: int
    text: str
    path: str
    kind: str
    writes: bool = False


@dataclass(frozen=True)
class Narrator:
    say: Speaker
    namer: Namer
    fields: tuple[InputField, ...]
    definition: Definition
    is_valid: bool

    @classmethod
    def of(cls, raw: object, compilation: Compilation, namer: Namer) -> "Narrator":
        fields, is_valid = compilation.inputs, not compilation.report.errors
        shown = namer.definition(compilation.stored) if is_valid else raw
        definition = read_part(Definition, shown, (), Report()) or Definition(version=2)
        columns = (column for table_id in compilation.table_ids for column in namer.schema.table(table_id).columns)
        named: list[Any] = [*columns, *fields, *(child for field in fields for child in field.fields)]
        times = frozenset(each.name for each in named if each.kind.has_date)
        labels = {field.name: field.label for field in fields if field.label}
        return cls(Speaker(labels, times), namer, fields, definition, is_valid)

    def inputs(self) -> list[str]:
        return [self.say("{0}: {1}", self._title(field), self.kind_of(field)) for field in self.fields]

    def steps(self) -> list[StepLine]:
        steps, report = self.definition.steps or (), Report()
        if self.definition.actions:
            report.as_written = version1.as_written
            steps = version1.lower(self.definition.actions, self.namer.schema, report)  # type: ignore[assignment]
        return list(self._block(steps, ("definition", "steps"), 0, report))

    def output(self) -> list[str]:
        say, output = self.say, self.definition.output or {}
        return [say("{0}: {1}", say.term(name), say.value(source)) for name, source in output.items()]

    def callbacks(self, hosts: Mapping[str, str]) -> list[str]:
        say, lines = self.say, []
        for trigger in self._valid("triggers"):
            name, event = trigger["callback"], say(phrases.EVENTS[trigger["on"]])
            host = say(" to {0}", hosts[name]) if name in hosts else ""
            lines.append(say("{0}, send the callback {1}{2}.", event, say.name(name), host))
        return lines

    def sections(self, request: Mapping[str, Any]) -> list[list[tuple[int, str]]]:
        """All that a request says, as lines with their depths, to compare with those of another."""
        steps = [(line.depth, line.text) for line in self.steps()]
        before = [*([line] for line in self._settings(request)), self.inputs()]
        after = [self.output(), self.callbacks({}), list(self.extras())]
        return [*(_flat(each) for each in before), steps, *(_flat(each) for each in after)]

    def _valid(self, key: str) -> Sequence[Any]:
        return getattr(self.definition, key) or () if self.is_valid else ()

    def _settings(self, request: Mapping[str, Any]) -> list[str]:
        say, is_shared = self.say, request.get("visibility") == "chatroom"
        return [
            say("Name: {0}", request.get("name")),
            say("Description: {0}", request.get("description") or say("none")),
            say("Everyone in the room may run it.") if is_shared else say("Only its author may run it."),
            say("It is offered to agents.") if request.get("agent_enabled") else say("It is not offered to agents."),
        ]

    def extras(self) -> Iterator[str]:
        say = self.say
        for callback in self._valid("callbacks"):
            yield say("It has the callback {0}.", say.name(callback["name"]))
        for copy in self._valid("attachment_copies"):
            ends = (say.name(f"{copy[end]['table']}.{copy[end]['column']}") for end in ("from", "to"))
            yield say("Files may be copied from {0} to {1}.", *ends)
        for example in self._valid("examples"):
            given = [f"{say.name(name)} {say.literal(value)}" for name, value in example["inputs"].items()]
            yield say("Example: {0}", say.listed(given))

    def _block(self, steps: Sequence[object], location: Location, depth: int, report: Report) -> Iterator[StepLine]:
        for index, raw in enumerate(steps[: limits.STEPS]):
            place = (*location, index)
            step = read_step(raw, place, report)
            if step is None:
                continue
            yield StepLine(depth, step.words(self.say), report.path(place), step.kind, step.writes)
            for key, inner in step.blocks().items():
                if key == "else" and inner:
                    yield StepLine(depth, self.say("Otherwise:"), report.path((*place, key)), key)
                yield from self._block(inner, (*place, key), depth + 1, report)

    def _title(self, field: InputField) -> str:
        return self.say.term(field.label or field.name)

    def kind_of(self, field: InputField) -> str:
        say = self.say
        if field.of:
            kind = say("a list, each item {0}", self.kind_of(field.of))
        else:
            parts = [say("{0} ({1})", self._title(each), self.kind_of(each)) for each in field.fields]
            kind = say.fill(
                str(field.kind.described_as),
                options=", ".join(map(say.literal, field.options)),
                table=say.term(self.namer.schema.table(field.table_id).name) if field.table_id else "",
                where=say.where(self.namer.expression(field.where)),
                fields=say.listed(parts),
            )
        return say("; ").join([kind, *self._rules(field)])

    def _rules(self, field: InputField) -> Iterator[str]:
        say, unit = self.say, ""
        if field.kind.has_length:
            unit = say(" long") if field.kind.free_text else say(" of them")
        is_time = field.kind.has_date
        if field.min is not None:
            yield say("from {0}", field.min) if is_time else say("at least {0}{1}", field.min, unit)
        if field.max is not None:
            yield say("until {0}", field.max) if is_time else say("at most {0}{1}", field.max, unit)
        if field.kind.has_scale:
            yield say("up to {0} decimal places", field.scale)
        if field.pattern:
            yield say("in the pattern {0}", field.pattern)
        if field.default is not None:
            shown = field.default if field.kind.has_scale else say.literal(field.default)
            yield say("{0} if left out", shown)
        if not field.required:
            yield say("optional")


def _flat(lines: Sequence[str]) -> list[tuple[int, str]]:
    return [(0, line) for line in lines]
