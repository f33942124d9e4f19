"""A workflow after loading. Definitions are shared between runs, and never changed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from composer.workflows.language.expressions import Value, Variable, expressions_in

DEFAULT_BRANCH = "_default"
DEFAULT_ROLE = "assistant"


@dataclass(frozen=True)
class Role:
    id: str
    name: str
    line: int = 0
    system_prompt: str = ""
    provider: str = ""
    model: str = ""
    temperature: float | None = None
    max_tokens: int | None = None
    max_tool_rounds: int = 10
    max_history_messages: int = 100
    connectors: tuple[str, ...] = ()
    has_plugins: bool = False


@dataclass(frozen=True)
class Retry:
    max_attempts: int
    exponential: bool
    delay_ms: int

    def seconds_after(self, attempt: int) -> float:
        factor = 1 << (attempt - 1) if self.exponential else 1
        return min(self.delay_ms * factor, 60_000) / 1000


@dataclass(frozen=True)
class OnError:
    strategy: str
    fallback_step: str
    default_output: str | None

    def output_after(self, output: str, error: str) -> str:
        """What a step that failed passes on."""
        if self.strategy == "skip":
            return output if self.default_output is None else self.default_output
        return output if output.strip() else error


@dataclass(slots=True)
class Step:
    id: str
    type: str
    role: str = ""
    parameters: dict[str, Value] = field(default_factory=dict)
    line: int = 0
    next: str = ""
    following: str | None = None
    branches: dict[str, str] = field(default_factory=dict)
    children: "Block | None" = None
    retry: Retry | None = None
    on_error: OnError | None = None
    timeout_ms: int | None = None
    out_of_range: tuple[str, ...] = ()
    """A message for each of its own numbers that loading had to change."""

    def branch(self, key: str) -> str | None:
        wanted = key.casefold()
        matching = (target for name, target in self.branches.items() if name.casefold() == wanted)
        return self.branches.get(key) or next(matching, None) or self.branches.get(DEFAULT_BRANCH)


class Block:
    """Steps that follow and jump to one another: a workflow's own, or one step's children."""

    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps
        self.by_id = {step.id: step for step in steps}
        for step, after in pairwise(steps):
            step.following = after.id

    def walk(self) -> "Iterator[tuple[Step, Block]]":
        for step in self.steps:
            yield step, self
            if step.children:
                yield from step.children.walk()


@dataclass(frozen=True)
class Workflow:
    name: str
    description: str
    closed_world_mode: bool
    roles: dict[str, Role]
    body: Block
    source: str
    expanded_size: int

    @cached_property
    def variables_read(self) -> frozenset[str]:
        """The names that some expression reads. A run stores no other variable."""
        return frozenset(
            expression.name
            for step, _ in self.body.walk()
            for value in step.parameters.values()
            if not isinstance(value, str)
            for expression in expressions_in(value)
            if isinstance(expression, Variable)
        )
