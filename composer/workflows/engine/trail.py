"""The answers that people gave in a block of steps, kept so that the block can go back and ask one again.

Each answer follows the names that its value has reached, where `input` is the text between steps. Once it reaches a
step that writes, it is spent and is never asked again. Going back runs the steps after the question anew, except those
that wrote or were answered without it: they give their earlier outcome.
"""

from dataclasses import asdict

from chatrooms.core.wording import pack
from composer.workflows.engine.step_run import StepRun
from composer.workflows.failures import StepFailed
from composer.workflows.language.definition import Step
from composer.workflows.language.expressions import Template, Variable, expressions_in
from composer.workflows.language.registry import Outcome
from composer.workflows.storage.memory import Node

QUESTIONS = ("human_input", "secure_input", "human_approval")
EVERYTHING = "*"
MOST_ENTRIES = 50


class Trail:
    def __init__(self, block_memory: Node) -> None:
        self.memory = block_memory

    @property
    def entries(self) -> list[Node]:
        trail = self.memory.children.get("trail")
        return list(trail.children.values()) if trail else []

    def open_answers(self) -> list[Node]:
        """Newest first."""
        return [entry for entry in reversed(self.entries) if entry.get("reaches")]

    def changeable(self) -> dict[str, Node]:
        """By step id, the answers that a block which has failed can ask for again."""
        failed = self.memory.children.get("step")
        if failed and failed.get("wrote"):
            return {}
        return {entry.get("step"): entry for entry in reversed(self.open_answers())}

    def note(self, step: StepRun, outcome: Outcome) -> None:
        """Call when a step has ended, while its memory is still there."""
        definition, wrote = step.definition, step.memory.get("wrote")
        is_question = definition.type in QUESTIONS
        if not (is_question or step.counts_writes):
            return
        answers = self.open_answers()
        sources = [entry for entry in answers if is_reached(definition, entry)]
        for entry in answers:
            reaches = (
                [] if wrote and entry in sources else spread(entry.get("reaches"), step, outcome, entry in sources)
            )
            if reaches != entry.get("reaches"):
                entry.set(reaches=reaches)
        if wrote or is_question or definition.type == "wait_signal":
            entry = self.append(definition.id, asdict(outcome), [source.name for source in sources], bool(wrote))
            # Asking again would also repeat whatever its children wrote.
            if is_question and not definition.children:
                is_typed = definition.type == "human_input"
                reaches = names_of(definition, step.text("variable").strip()) if is_typed else [EVERYTHING]
                entry.set(reaches=reaches, input=step.input, answer=step.memory.get("answer"))

    def append(self, step_id: str, outcome: dict[str, object], sources: list[str], wrote: bool) -> Node:
        entries = self.entries
        if len(entries) >= MOST_ENTRIES:
            entries[0].drop()
        entry = self.memory.child("trail").child(str(int(entries[-1].name) + 1 if entries else 0))
        entry.set(step=step_id, outcome=outcome, sources=sources, wrote=wrote)
        return entry

    def answer_behind(self, step: StepRun, failure: StepFailed) -> Node | None:
        """The typed answer that gave the step a value which it cannot use."""
        if step.memory.get("wrote"):
            return None
        reached = [
            entry
            for entry in self.open_answers()
            if entry.get("answer") is not None and is_reached(step.definition, entry)
        ]
        values = [value.strip() for value in failure.bad_values]
        return next((entry for entry in reached if entry.get("answer").strip() in values), None)

    def go_back(self, question: Node, objection: str = "") -> None:
        entries = self.entries
        later = entries[entries.index(question) + 1 :]
        kept = [entry.values for entry in later if not approves_what_came_from(entry, question)]
        kept = [{key: values.get(key) for key in ("step", "outcome", "wrote", "answer")} for values in kept]
        self.memory.set(at=question.get("step"), input=question.get("input"), kept=kept + self.memory.get("kept", []))
        self.memory.child("step").clear()
        self.memory.child("step").set(objection=pack(objection))
        for entry in (question, *later):
            entry.drop()

    def earlier_outcome(self, step: StepRun) -> Outcome | None:
        """What the step gave before the block went back, if it is not to run again."""
        kept = self.memory.get("kept")
        if not kept or "objection" in step.memory.values:
            return None
        for position, earlier in enumerate(kept):
            if earlier["step"] == step.definition.id:
                self.memory.set(kept=kept[:position] + kept[position + 1 :])
                step.memory.set(wrote=earlier["wrote"], answer=earlier["answer"])
                return Outcome(**earlier["outcome"])
        return None


def approves_what_came_from(entry: Node, question: Node) -> bool:
    return question.name in entry.get("sources") and entry.get("outcome")["branch_key"] in ("true", "false")


def names_of(step: Step, variable: str | None) -> list[str]:
    return ["input", step.id, f"steps.{step.id}", *([variable] if variable else [])]


def is_reached(step: Step, answer: Node) -> bool:
    steps = [step, *(inner for inner, _ in step.children.walk())] if step.children else [step]
    reads = {found.name for each in steps for found in expressions_in(each.parameters) if isinstance(found, Variable)}
    ignores_input = (step.type == "command" and "inputs" in step.parameters) or (
        step.type == "assign" and isinstance(step.parameters.get("value"), Template)
    )
    if not ignores_input:
        reads.add("input")
    return not reads.isdisjoint(answer.get("reaches")) or EVERYTHING in answer.get("reaches")


def spread(reaches: list[str], step: StepRun, outcome: Outcome, is_source: bool) -> list[str]:
    definition = step.definition
    if EVERYTHING in reaches:
        return reaches
    if not is_source or step.memory.get("answer"):
        return [name for name in reaches if name != "input"]
    if definition.type in ("assign", "transform") and not definition.children:
        return sorted({*reaches, *names_of(definition, outcome.assigned)})
    # Any other step may branch on the answer or store it out of sight, as a role's memory does, so assume the worst.
    return [EVERYTHING]
