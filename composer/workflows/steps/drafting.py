"""Steps that check and run a workflow that was written during the run."""

from collections.abc import Collection

from chatrooms.core.database import in_database
from composer.workflows import limits
from composer.workflows.engine.room import command_names
from composer.workflows.engine.step_run import StepRun
from composer.workflows.failures import DraftRefused, LimitExceeded, StepFailed
from composer.workflows.language.expressions import Mistake, expressions_in
from composer.workflows.language.fences import fenced, yaml_in
from composer.workflows.language.loading import load_workflow
from composer.workflows.language.problems import InvalidWorkflow, Problems, quoted, suggestion
from composer.workflows.language.registry import Outcome, Parameter, step_type
from composer.workflows.language.validation import substep_types

DYNAMIC = "dynamic_workflow"


def check_draft(text: str, commands: Collection[str] = ()) -> None:
    """Stricter than loading: a mistake that would only fail at run time is sent back to its author now."""
    problems = Problems()
    for step, _ in load_workflow(text).body.walk():
        if DYNAMIC in (step.type, *substep_types(step)):
            problems.add(step.line, f"step '{step.id}': a drafted workflow may not use {DYNAMIC}")
        named = step.parameters.get("command") if step.type == "command" else None
        if isinstance(named, str) and named.strip() not in commands:
            problems.add(
                step.line, f"step '{step.id}': there is no command {quoted(named)}{suggestion(named, commands)}"
            )
        for expression in expressions_in(step.parameters):
            if isinstance(expression, Mistake):
                problems.add(step.line, f"step '{step.id}': {expression.message}")
    problems.raise_any()


async def checked_draft(step: StepRun) -> str:
    text = yaml_in(step.input)
    try:
        commands = await in_database(command_names, step.execution) if step.execution.run.chatroom_id else []
        await step.execution.compute(check_draft, text, commands)
    except InvalidWorkflow as invalid:
        refinements = step.execution.root.get("refinements", 0)
        if refinements >= limits.REFINEMENT_ROUNDS:
            step.execution.root.set(refinements=0)
            raise LimitExceeded(
                f"Refinement limit exceeded: the workflow is still invalid after {refinements} rounds.\n{invalid}"
            ) from None
        step.execution.root.set(refinements=refinements + 1)
        output = f"[Draft]\n{fenced(text)}\n\n[Validation errors]\n{invalid}"
        raise DraftRefused(f"The workflow YAML is invalid: {invalid}", output=output) from None
    return text


@step_type("workflow_yaml_validate", "drafting", for_planner=False)
async def workflow_yaml_validate(step: StepRun) -> str:
    """Checks the last `yaml` fence of the input, and outputs it. A failure's output is the draft with its errors."""
    return fenced(await checked_draft(step))


@step_type(DYNAMIC, "drafting", Parameter("original_input", "The new workflow's input"), for_planner=False)
async def dynamic_workflow(step: StepRun) -> Outcome:
    """Checks the input in the same way, then runs that workflow in place of this one."""
    if step.scope.workflow.body.by_id.get(step.definition.id) is not step.definition:
        raise StepFailed(f"{DYNAMIC} can't be a sub-step or a child")
    return Outcome(step.text("original_input"), replacement_yaml=await checked_draft(step))
