"""Check that what a workflow names exists. The rules of one step type live with that type."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from composer.workflows.language.definition import DEFAULT_BRANCH, Block, Step, Workflow
from composer.workflows.language.problems import Problems, about_step, quoted, suggestion
from composer.workflows.language.registry import BY_ANY_NAME, STEP_TYPES


def check_workflow(workflow: Workflow, problems: Problems) -> None:
    if not workflow.name:
        problems.add(1, _("the workflow needs a 'name'"))
    if not workflow.body.steps:
        problems.add(1, _("the workflow needs at least one step under 'steps'"))
    seen: set[str] = set()
    for step, block in workflow.body.walk():
        if not step.id:
            problems.add(step.line, _("a step needs an 'id'"))
        elif step.id in seen:
            problems.add(step.line, _("duplicate step id {id}").format(id=quoted(step.id)))
        seen.add(step.id)
        for message in step_problems(step, block, workflow):
            problems.add(step.line, about_step(step.id, message))


def step_problems(step: Step, block: Block, workflow: Workflow) -> Iterator[str]:
    if step.role and step.role not in workflow.roles:
        yield _("the role {role} is not under 'roles'{suggestion}").format(
            role=quoted(step.role), suggestion=suggestion(step.role, workflow.roles)
        )
    for written in (step.type, *substep_types(step)):
        if written not in BY_ANY_NAME:
            yield _("unknown step type {written}{suggestion}").format(
                written=quoted(written), suggestion=suggestion(written, BY_ANY_NAME)
            )
    for label, target in jumps(step):
        if target not in block.by_id:
            among = _("a step") if block is workflow.body else _("one of the same 'children'")
            yield _("{label} leads to {target}, which is not {among}{suggestion}").format(
                label=quoted(label), target=quoted(target), among=among, suggestion=suggestion(target, block.by_id)
            )
    declared = STEP_TYPES.get(step.type)
    if declared and declared.check:
        yield from declared.check(step)


def substep_types(step: Step) -> Iterator[str]:
    """The types that the step's parameters name, as far as they are known before the run."""
    for key, value in step.parameters.items():
        if (key == "step" or key.endswith("_step_type")) and isinstance(value, str) and value.strip():
            yield value.strip().lower()


def jumps(step: Step) -> Iterator[tuple[str, str]]:
    """The steps that this one names, each with the key or branch that names it."""
    if step.next:
        yield "next", step.next
    yield from step.branches.items()
    if step.on_error and step.on_error.strategy == "fallback":
        yield "on_error", step.on_error.fallback_step
    if isinstance(guarded := step.parameters.get("branch_target"), str) and guarded.strip():
        yield "on_fail", guarded.strip()


def exits(step: Step) -> list[tuple[str, str]]:
    """Where a run can go from this step, by label. The ordinary way on has none."""
    keys = {key.casefold() for key in step.branches}
    stops_if_rejected = step.type == "human_approval" and step.parameters.get("on_reject", "fail") == "fail"
    always_branches = step.type in ("conditional", "switch", "human_approval") and (
        DEFAULT_BRANCH in keys or ("true" in keys and ("false" in keys or stops_if_rejected))
    )
    onward = None if always_branches else step.next or step.following
    return ([("", onward)] if onward else []) + list(jumps(step))[bool(step.next) :]


def step_types_in(workflow: Workflow) -> list[str]:
    """Every type that a valid workflow may run, counting the sub-steps that its steps make by default."""
    names = set()
    for step, _block in workflow.body.walk():
        names.update([step.type, *substep_types(step)])
        for parameter in STEP_TYPES[step.type].parameters.values() if not step.children else ():
            if parameter.type == "step_type" and parameter.default and not parameter.written_as(step):
                names.add(parameter.default)
    return sorted({BY_ANY_NAME[name].name for name in names})
