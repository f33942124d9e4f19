"""Stricter than loading: what would only go wrong at run time is sent back to a workflow's author now."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from django.utils.translation import gettext as _

from chatrooms.core.wording import for_reader
from composer.workflows.language.definition import DEFAULT_BRANCH, Step, Workflow
from composer.workflows.language.expressions import Mistake, Variable, expressions_in
from composer.workflows.language.problems import Problems, about_step, quoted, suggestion, unknown
from composer.workflows.language.registry import STEP_TYPES, StepType, resolve_alias
from composer.workflows.language.values import as_number, range_mistakes

COMMAND_PARAMETERS = {"command": "command", "tool_call": "tool"}
COMMAND_BRANCHES = ("succeeded", "pending_approval", "rejected")
BRANCH_KEYS = {
    **dict.fromkeys(COMMAND_PARAMETERS, COMMAND_BRANCHES),
    **dict.fromkeys(("conditional", "human_approval"), ("true", "false")),
}
GIVEN_NAMES = ("input", "output", "item", "index", "iteration", "max_iterations", "user_input", "chatroom_commands")


@dataclass(frozen=True)
class Signature:
    inputs: Collection[str] = ()
    outputs: Collection[str] = ()


Commands = Mapping[str, Signature]


def find_mistakes(workflow: Workflow, commands: Commands) -> Problems:
    """`commands` has every name of the room's commands, with the signatures of those in `commands_named`."""
    problems, names = Problems(), Names(workflow, commands)
    for step, _block in workflow.body.walk():
        messages = [message for each in with_substeps(step) for message in parameter_mistakes(each, commands)]
        messages += [*step.out_of_range, *branch_mistakes(step)]
        for expression in expressions_in(step.parameters):
            messages += [expression.message] if isinstance(expression, Mistake) else names.mistakes(expression)
        for message in dict.fromkeys(messages):
            problems.add(step.line, about_step(step.id, for_reader(message)))
    return problems


def commands_named(workflow: Workflow) -> set[str]:
    return {name for step, _block in workflow.body.walk() for each in with_substeps(step) if (name := command_of(each))}


def command_of(step: Step) -> str:
    name = step.parameters.get(COMMAND_PARAMETERS.get(step.type, ""))
    return name.strip() if isinstance(name, str) else ""


def prefixes_of(declared: StepType) -> list[str]:
    return [name.removesuffix("*") for name in declared.parameters if name.endswith("*")]


def with_substeps(step: Step) -> Iterator[Step]:
    """The step, and those that its prefixed parameters describe."""
    yield step
    declared = STEP_TYPES[step.type]
    for prefix in prefixes_of(declared):
        kind = declared.parameters.get(prefix.replace("param_", "step_type")) or declared.parameters["step"]
        type_name = step.parameters.get(kind.name, kind.default)
        own = {key.removeprefix(prefix): value for key, value in step.parameters.items() if key.startswith(prefix)}
        if own and isinstance(type_name, str):
            substep = resolve_alias(Step(step.id, type_name, parameters=own))
            if substep.type in STEP_TYPES:
                yield from with_substeps(substep)


def parameter_mistakes(step: Step, commands: Commands) -> Iterator[str]:
    declared = STEP_TYPES[step.type]
    known = [name for parameter in declared.parameters.values() for name in (parameter.name, *parameter.synonyms)]
    for key in step.parameters:
        if key not in known and not key.startswith(tuple(prefixes_of(declared))):
            yield unknown(_("{type} parameter").format(type=step.type), key, known)
    for parameter in declared.parameters.values():
        value = step.parameters.get(parameter.written_as(step) or "", "")
        if not isinstance(value, str):
            continue
        if not value.strip():
            if parameter.required:
                yield _("a {type} step needs the parameter '{parameter}'").format(
                    type=step.type, parameter=parameter.name
                )
        elif parameter.choices and value.strip().lower() not in parameter.choices:
            yield unknown(parameter.name, value, parameter.choices)
        elif parameter.type in ("integer", "number"):
            if (number := as_number(value)) is None:
                yield _("the parameter '{parameter}' must be a number, not {value}").format(
                    parameter=parameter.name, value=quoted(value)
                )
            elif parameter.type == "integer":
                yield from range_mistakes(parameter.name, number, *parameter.bounds)
    name, inputs = command_of(step), step.parameters.get("inputs")
    if name and name not in commands:
        yield _("there is no command {quoted} that is open to workflows{suggestion}").format(
            quoted=quoted(name), suggestion=suggestion(name, commands)
        )
    elif name and isinstance(inputs, dict):
        yield from (
            unknown(_("input"), key, commands[name].inputs) for key in inputs if key not in commands[name].inputs
        )


def branch_mistakes(step: Step) -> Iterator[str]:
    if known := BRANCH_KEYS.get(step.type):
        yield from (
            unknown(_("branch"), key, known) for key in step.branches if key.lower() not in (*known, DEFAULT_BRANCH)
        )


class Names:
    """What a workflow's expressions can read."""

    def __init__(self, workflow: Workflow, commands: Commands) -> None:
        self.commands = commands
        self.steps = {step.id: step for step, _block in workflow.body.walk()}
        self.substep_prefixes = tuple(
            f"{step.id}_"
            for step in self.steps.values()
            if prefixes_of(STEP_TYPES[step.type]) or step.type == "reflect"
        )
        self.variables = {
            value.strip()
            for step in self.steps.values()
            for key, value in step.parameters.items()
            if key.endswith(("target", "variable")) and isinstance(value, str)
        }
        self.own = sorted({*self.steps, *self.variables, "input"})[:500]

    def mistakes(self, variable: Variable) -> Iterator[str]:
        name = variable.name.removeprefix("steps.")
        if name in self.steps:
            yield from self.output_mistakes(self.steps[name], variable.json_path or "")
        elif name.startswith(self.substep_prefixes) or variable.name in (*GIVEN_NAMES, *self.variables):
            return
        elif name != variable.name or (name.partition(".")[0] in self.steps and not variable.qualified):
            step_id = name.partition(".")[0]
            if step_id in self.steps:
                yield _("write steps.{step_id}.output or steps.{step_id}.json.KEY, not {variable}").format(
                    step_id=step_id, variable=quoted(variable.name)
                )
            else:
                yield _("there is no step {step_id}{suggestion}").format(
                    step_id=quoted(step_id), suggestion=suggestion(step_id, self.steps)
                )
        elif not variable.qualified and (near := get_close_matches(name[:80], self.own, n=1, cutoff=0.8)):
            # Any other name may come from a request's metadata, so only a name close to a known one is reported as a
            # typo.
            yield _("nothing sets {quoted} (did you mean '{near}'?); for metadata, write variables.{name}").format(
                quoted=quoted(name), near=near[0], name=name
            )

    def output_mistakes(self, step: Step, path: str) -> Iterator[str]:
        key, signature = path.partition(".")[0], self.commands.get(command_of(step))
        may_be_other = step.on_error or step.children or {"pending_approval", "rejected"} & step.branches.keys()
        if key and signature and key not in signature.outputs and not may_be_other:
            yield unknown(_("output of {value}:").format(value=quoted(command_of(step))), key, signature.outputs)
