"""Each step type is declared once. Validation, the API, the reference and the planner's prompt read it from here."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from inspect import cleandoc
from typing import Any, Literal, TypeVar

from composer.workflows.language.definition import Step


@dataclass(slots=True)
class Outcome:
    output: str
    branch_key: str | None = None
    jump_to: str | None = None
    assigned: str | None = None
    annotations: dict[str, str] | None = None
    replacement_yaml: str | None = None


@dataclass(frozen=True)
class Parameter:
    """`step_type` and `step` values name a type or a sibling. Integers are brought within `bounds`."""

    name: str
    description: str
    default: str = ""
    type: Literal["string", "integer", "number", "boolean", "list", "json", "step_type", "step"] = "string"
    required: bool = False
    choices: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()
    bounds: tuple[int, int] = (0, 2**31)

    def written_as(self, step: Step) -> str | None:
        if self.name in step.parameters:
            return self.name
        return next((name for name in self.synonyms if name in step.parameters), None)


Runner = Callable[[Any], Awaitable[Outcome | str]]
"""It is handed the engine's `StepRun`."""
_Runner = TypeVar("_Runner", bound=Runner)
Check = Callable[[Step], Iterable[str]]


@dataclass(frozen=True)
class StepType:
    name: str
    category: str
    description: str
    run: Runner
    parameters: dict[str, Parameter]
    aliases: tuple[str, ...] = ()
    presets: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    check: Check | None = None
    asks_model: bool = False
    runs_children: bool = False
    for_planner: bool = True


STEP_TYPES: dict[str, StepType] = {}
BY_ANY_NAME: dict[str, StepType] = {}


def step_type(
    name: str,
    category: str,
    *parameters: Parameter,
    aliases: tuple[str, ...] = (),
    presets: Mapping[str, Mapping[str, str]] | None = None,
    check: Check | None = None,
    asks_model: bool = False,
    runs_children: bool = False,
    for_planner: bool = True,
) -> Callable[[_Runner], _Runner]:
    """Declare a step type, described by the docstring. A preset is an alias that also fills in parameters."""

    def register(run: _Runner) -> _Runner:
        STEP_TYPES[name] = declared = StepType(
            name=name,
            category=category,
            description=cleandoc(run.__doc__ or "").replace("\n", " "),
            run=run,
            parameters={parameter.name: parameter for parameter in parameters},
            aliases=(*aliases, *(presets or {})),
            presets=presets or {},
            check=check,
            asks_model=asks_model,
            runs_children=runs_children,
            for_planner=for_planner,
        )
        BY_ANY_NAME.update(dict.fromkeys((name, *declared.aliases), declared))
        return run

    return register


def resolve_alias(step: Step) -> Step:
    """Give a freshly made step its canonical type, and the parameters that its alias stands for."""
    written = step.type.strip().lower()
    if declared := BY_ANY_NAME.get(written):
        step.type = declared.name
        if written in declared.presets:
            step.parameters = {**declared.presets[written], **step.parameters}
    return step
