"""The shape of a whole command, and the compiling of one definition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from django.utils.translation import gettext as _
from pydantic import Field

from chatrooms.core.schemas import Name
from chatrooms.expressions import Value, types
from chatrooms.expressions.values import ColumnKey
from commands.language import limits, version1
from commands.language.callbacks import Callback, Trigger
from commands.language.compiling.context import Site
from commands.language.compiling.outputs import ObjectList, compile_output
from commands.language.input_fields import InputField
from commands.language.inputs.binding import bind_inputs
from commands.language.inputs.declaring import ColumnName, Input, declare_inputs, named_column
from commands.language.parts import Expression, Part, Unread
from commands.language.steps.blocks import BLOCK_KEYS, AnyStep, compile_block
from commands.language.version1 import Action


class Example(Part):
    name: str | None = Field(None, max_length=200)
    description: str | None = Field(None, max_length=2000)
    inputs: dict[str, Any] = Field(max_length=limits.INPUTS)


class AttachmentCopy(Part):
    source: Unread[ColumnName] = Field(alias="from")
    to: Unread[ColumnName]


class Definition(Part):
    """Version 2 has `steps`, and version 1 has `actions`."""

    version: Literal[2, 1]
    inputs: list[Unread[Input]] = Field([], max_length=limits.INPUTS)
    steps: list[Unread[AnyStep]] | None = None
    actions: list[Unread[Action]] | None = None
    output: dict[str, Unread[Expression | ObjectList]] | None = Field(None, max_length=limits.OUTPUTS)
    callbacks: list[Unread[Callback]] | None = Field(None, max_length=limits.CALLBACKS)
    triggers: list[Unread[Trigger]] | None = Field(None, max_length=5 * limits.CALLBACKS)
    examples: list[Unread[Example]] | None = Field(None, max_length=limits.EXAMPLES)
    attachment_copies: list[Unread[AttachmentCopy]] | None = Field(None, max_length=100)


class CommandCreateRequest(Part):
    name: Name
    description: str | None = Field(None, max_length=4000)
    visibility: Literal["private", "chatroom"] = "private"
    run_if: str | bool | None = Field(None, description="A condition on `$user`. Left out, it is kept; null clears it.")
    agent_enabled: bool = False
    definition: Unread[Definition]


@dataclass(frozen=True)
class OpenDefinition:
    """A definition whose inputs are known, so that a caller can pass them before its steps are compiled."""

    site: Site
    shape: Definition
    inputs: tuple[InputField, ...]
    steps: Sequence[object]

    @classmethod
    def empty(cls, site: Site, inputs: tuple[InputField, ...] = ()) -> "OpenDefinition":
        """A placeholder for a definition that has an error. It causes no further errors."""
        return cls(site, Definition(version=2), inputs, ())

    def compile(self, given_types: Mapping[str, types.Type]) -> Value:
        """Emits its statements, and gives the variable that holds its output."""
        bind_inputs(self.site, self.inputs, given_types)
        compile_block(self.site.at("steps"), self.steps)
        return compile_output(self.site.at("output"), self.shape.output or {})


def open_definition(site: Site, raw: object) -> OpenDefinition:
    shape = site.read(Definition, raw)
    if shape is None:
        return OpenDefinition.empty(site)
    inputs = declare_inputs(site.at("inputs"), shape.inputs)
    for index, copy in enumerate(shape.attachment_copies or ()):
        _grant(site.at("attachment_copies", index), copy)
    steps = _steps(site, shape)
    if steps is None:
        # The output would only complain of the names that those steps make.
        return OpenDefinition.empty(site, inputs)
    return OpenDefinition(site, shape, inputs, steps)


def _steps(site: Site, shape: Definition) -> Sequence[object] | None:
    has_version = (*site.location, "version") not in site.frame.report.muted
    is_flat = shape.version == 1 if has_version else shape.actions is not None
    key, other = ("actions", "steps") if is_flat else ("steps", "actions")
    written = getattr(shape, key)
    if getattr(shape, other) is not None:
        hint = _("For '{other}', write \"version\": {version}.").format(other=other, version=2 if is_flat else 1)
        site.at(other).error(
            "unknown_key",
            _("Version {version} has '{key}', not '{other}'.").format(version=shape.version, key=key, other=other),
            hint,
        )
    elif written is None:
        site.at(key).error("missing_key", _("'{key}' is required here.").format(key=key))
    if written is None or not _within_limits(site.at(key), written):
        return None
    if not written and not shape.output:
        site.at(key).error("invalid_shape", _("A command needs {key}, or an output.").format(key=key))
    if is_flat:
        site.frame.report.as_written = version1.as_written
        return version1.lower(written, site.function.snapshot, site.frame.report)
    return list(written)


def _within_limits(site: Site, steps: Sequence[object]) -> bool:
    count, level = 0, [(site, steps)]
    for _depth in range(limits.NESTING + 1):
        count += sum(len(block) for _site, block in level)
        if count > limits.STEPS:
            hint = _("Repeat steps with `for_each`, or move some to a command that this one calls.")
            site.error(
                "limit_exceeded", _("A command can have at most {limit} steps.").format(limit=limits.STEPS), hint
            )
            return False
        level = [
            (place.at(index, key), step[key])
            for place, block in level
            for index, step in enumerate(block)
            for key in BLOCK_KEYS
            if isinstance(step, dict) and isinstance(step.get(key), list)
        ]
    if level:
        level[0][0].error(
            "limit_exceeded", _("The nesting of steps is limited to {limit} levels.").format(limit=limits.NESTING)
        )
    return not level


def _grant(site: Site, raw: object) -> None:
    if copy := site.read(AttachmentCopy, raw):
        source, target = _file_column(site.at("from"), copy.source), _file_column(site.at("to"), copy.to)
        if source and target:
            site.frame.grants.add((source, target))


def _file_column(site: Site, raw: object) -> ColumnKey | None:
    found = named_column(site, raw)
    if found is None:
        return None
    table, column = found
    if not column.kind.holds_files:
        site.at("column").error("type_mismatch", _("{column} is not an attachment column.").format(column=column.name))
    return table.id, column.id
