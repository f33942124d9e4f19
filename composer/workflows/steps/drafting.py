"""Steps that check and run a workflow that was written during the run."""

from chatrooms.core.storage.database import in_database
from chatrooms.core.wording import lasting as _
from composer.workflows import limits
from composer.workflows.engine.room import commands_for
from composer.workflows.engine.step_run import StepRun
from composer.workflows.failures import DraftRefused, LimitExceeded, StepFailed
from composer.workflows.language.definition import Workflow
from composer.workflows.language.fences import fenced, yaml_in
from composer.workflows.language.loading import load_workflow
from composer.workflows.language.mistakes import Commands, find_mistakes
from composer.workflows.language.problems import InvalidWorkflow
from composer.workflows.language.registry import Outcome, Parameter, step_type
from composer.workflows.language.validation import substep_types

DYNAMIC = "dynamic_workflow"


def check_draft(draft: Workflow, commands: Commands) -> None:
    problems = find_mistakes(draft, commands)
    for step, _block in draft.body.walk():
        if DYNAMIC in (step.type, *substep_types(step)):
            problems.add(step.line, f"step '{step.id}': a drafted workflow may not use {DYNAMIC}")
    problems.raise_any()


async def checked_draft(step: StepRun) -> str:
    text, execution = yaml_in(step.input), step.execution
    try:
        draft = await execution.compute(load_workflow, text)
        commands = (
            await in_database(lambda: commands_for(execution.access(), draft)) if execution.run.chatroom_id else {}
        )
        await execution.compute(check_draft, draft, commands)
    except InvalidWorkflow as invalid:
        refinements = step.execution.root.get("refinements", 0)
        if refinements >= limits.REFINEMENT_ROUNDS:
            step.execution.root.set(refinements=0)
            raise LimitExceeded(
                _("Refinement limit exceeded: the workflow is still invalid after {rounds} rounds.\n{problems}").format(
                    rounds=refinements, problems=invalid
                )
            ) from None
        step.execution.root.set(refinements=refinements + 1)
        output = f"[Draft]\n{fenced(text)}\n\n[Validation errors]\n{invalid}"
        raise DraftRefused(
            _("The workflow YAML is invalid: {problems}").format(problems=invalid), output=output
        ) from None
    return text


@step_type("workflow_yaml_validate", "drafting", for_planner=False)
async def workflow_yaml_validate(step: StepRun) -> str:
    """Checks the last `yaml` fence of the input, and outputs it. A failure's output is the draft with its errors."""
    return fenced(await checked_draft(step))


@step_type(DYNAMIC, "drafting", Parameter("original_input", "The new workflow's input"), for_planner=False)
async def dynamic_workflow(step: StepRun) -> Outcome:
    """Checks the input in the same way, then runs that workflow in place of this one."""
    if step.scope.workflow.body.by_id.get(step.definition.id) is not step.definition:
        raise StepFailed(_("{type} can't be a sub-step or a child").format(type=DYNAMIC))
    return Outcome(step.text("original_input"), replacement_yaml=await checked_draft(step))
