"""What a step type is handed: its input, its parameters, and a node in which to keep its progress."""

from collections.abc import Iterator
from decimal import Decimal

from chatrooms.core.wording import lasting as _
from composer.workflows.engine.scope import Scope
from composer.workflows.failures import StepFailed
from composer.workflows.language.definition import Step
from composer.workflows.language.expressions import expand
from composer.workflows.language.problems import quoted, unknown
from composer.workflows.language.registry import STEP_TYPES, Parameter, resolve_alias
from composer.workflows.language.values import as_number, unescaped
from composer.workflows.storage.memory import Node


class StepRun:
    def __init__(
        self,
        scope: Scope,
        definition: Step,
        memory: Node,
        text: str,
        parent: "StepRun | None",
        names: dict[str, str],
        *,
        isolated: bool = False,
    ) -> None:
        """`names`, such as a loop's `index`, hide the workflow's variables; an `isolated` step sees only them."""
        self.scope = scope
        self.execution = scope.execution
        self.journal = scope.execution.journal
        self.definition = definition
        self.memory = memory
        self.input = text
        self.parent = parent
        self.names = names
        self.isolated = isolated
        self.nesting: int = parent.nesting + 1 if parent else 0
        self.name: str = memory.get("open", definition.id)
        self.fans_out = False
        self.counts_writes = False

    def ancestors(self) -> "Iterator[StepRun]":
        step = self.parent
        while step:
            yield step
            step = step.parent

    def count_write(self, change: int = 1) -> None:
        """Tell the steps whose block might go back to a question that something was written inside them."""
        for outer in (self, *self.ancestors()):
            if outer.counts_writes:
                outer.memory.set(wrote=outer.memory.get("wrote", 0) + change)

    def lookup(self, name: str) -> str:
        if name == "input":
            return self.input
        if name in self.names or self.isolated:
            return self.names.get(name, "")
        return self.scope.lookup(name)

    def declared(self, name: str) -> Parameter:
        return STEP_TYPES[self.definition.type].parameters[name]

    def has(self, name: str) -> bool:
        return self.declared(name).written_as(self.definition) is not None

    def text(self, name: str, *, only: dict[str, str] | None = None) -> str:
        declared = self.declared(name)
        key = declared.written_as(self.definition)
        if key is None:
            return declared.default
        return expand(self.definition.parameters[key], self.lookup if only is None else lambda n: only.get(n, ""))

    def required(self, name: str) -> str:
        if not (text := self.text(name)):
            raise StepFailed(
                _("This {type} step needs the parameter '{name}'").format(type=self.definition.type, name=name)
            )
        return text

    def number(self, name: str) -> Decimal:
        text = self.text(name).strip() or self.declared(name).default
        if (number := as_number(text)) is None:
            raise StepFailed(
                _("The parameter '{name}' must be a number, not {text}").format(name=name, text=quoted(text)),
                bad_values=[text],
            )
        return number

    def integer(self, name: str) -> int:
        lowest, highest = self.declared(name).bounds
        return max(lowest, min(highest, int(self.number(name))))

    def choice(self, name: str) -> str:
        declared = self.declared(name)
        chosen = self.text(name).strip().lower() or declared.default
        if chosen not in declared.choices:
            raise StepFailed(unknown(name, chosen, declared.choices))
        return chosen

    def delimiter(self, name: str = "delimiter") -> str:
        text = self.text(name) or self.declared(name).default
        return unescaped(text.strip() or text)

    def substep(self, suffix: str, type_name: str, role: str = "", prefix: str | None = None) -> Step:
        """A step made from this one's parameters: those that start with `prefix` become its own."""
        parameters = {
            key.removeprefix(prefix): value
            for key, value in self.definition.parameters.items()
            if prefix and key.startswith(prefix)
        }
        return resolve_alias(Step(f"{self.name}_{suffix}", type_name, role.strip() or self.definition.role, parameters))
