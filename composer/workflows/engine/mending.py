"""Fitting a failed run's state to mended YAML, so that it goes on from its failed step and repeats no write."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors.workflows import INVALID_WORKFLOW_YAML
from composer.workflows.engine.trail import Trail
from composer.workflows.language.definition import Block, Step, Workflow
from composer.workflows.language.expressions import as_written
from composer.workflows.language.loading import load_workflow
from composer.workflows.language.problems import quoted
from composer.workflows.language.validation import exits, substep_types
from composer.workflows.models import WorkflowRun
from composer.workflows.storage import frames
from composer.workflows.storage.following import newest_frames
from composer.workflows.storage.memory import Node

# What a step's memory holds once it has done something that must not be forgotten.
PROGRESS = ("key", "output", "own_outcome", "iteration", "at", "result", "delivery_id")
# The parameters that decide which sub-step gets which item.
DIVIDING = ("delimiter", "separator", "items", "workers", "workflow")
WRITING = {"command", "tool_call", "connector_call", "secure_connector_call", "workflow_call"}


@dataclass(frozen=True)
class OpenWorkflow:
    memory: Node
    workflow: Workflow

    @property
    def is_entry(self) -> bool:
        return self.memory.name == "entry"


def open_workflows(run: WorkflowRun, root: Node) -> list[OpenWorkflow]:
    """Those that were under way when the run failed, innermost first."""
    found = []
    for node in root.descendants():
        source = node.children["source"].get("yaml") if "source" in node.children else None
        if node is root.children.get("entry"):
            source = source or run.request.bundle[run.request.entry]
        if source and "flow" in node.children:
            found.append(OpenWorkflow(node, load_workflow(source)))
    return found


def mend(run: WorkflowRun, scope: OpenWorkflow, new: Workflow) -> None:
    old, flow = scope.workflow, scope.memory.child("flow")
    failed = flow.child("step")
    has_progress = any(key in node.values for node in (failed, *failed.descendants()) for key in PROGRESS)
    scope.memory.child("source").set(yaml=new.source)
    if not has_progress:
        failed.clear()
        if "at" not in flow.values:
            return
    at = flow.get("at", old.body.steps[0].id)
    flow.set(at=at)
    if at not in new.body.by_id:
        raise INVALID_WORKFLOW_YAML(_("Keep the step %s: the run goes on from there.") % quoted(at))
    if has_progress and outline(old.body.by_id[at]) != outline(new.body.by_id[at]):
        message = _("The step %s has done part of its work. Keep its type, its items and the steps inside it.")
        raise INVALID_WORKFLOW_YAML(message % quoted(at))
    behind = old.body.by_id.keys() - reachable(old.body, at)
    missing = new.variables_read - old.variables_read
    if scope.is_entry:
        values = dict(values_set(run, old, missing))
        behind = {step_id for step_id in behind if f"steps.{step_id}" in values}
        for name in missing & values.keys():
            scope.memory.child("variables").child(name).set(value=values[name])
    elif lost := sorted(missing.intersection(names_set(old.body, behind))):
        raise INVALID_WORKFLOW_YAML(
            _("This run did not keep %s, so the mended steps cannot read it.") % quoted(lost[0])
        )
    for step_id in sorted(behind & reachable(new.body, at)):
        if may_write(old.body.by_id[step_id]):
            raise INVALID_WORKFLOW_YAML(_("The step %s has already run, and would run again.") % quoted(step_id))
    if any(entry.get("step") not in new.body.by_id for entry in Trail(flow).entries):
        flow.child("trail").drop()


def outline(step: Step) -> list[Any]:
    inner = [(child.id, outline(child)) for child in step.children.steps] if step.children else []
    return [step.type, *substep_types(step), *(as_written(step.parameters.get(key, "")) for key in DIVIDING), inner]


def may_write(step: Step) -> bool:
    children = step.children.steps if step.children else []
    return not WRITING.isdisjoint([step.type, *substep_types(step)]) or any(map(may_write, children))


def reachable(block: Block, start: str) -> set[str]:
    found, ahead = {start}, [start]
    while ahead:
        onward = {target for _label, target in exits(block.by_id[ahead.pop()]) if target in block.by_id} - found
        found |= onward
        ahead += onward
    return found


def names_set(block: Block, step_ids: set[str]) -> Iterator[str]:
    for step in (block.by_id[step_id] for step_id in step_ids):
        yield from (step.id, f"steps.{step.id}")
        yield from (name for key in ("target", "variable") if isinstance(name := step.parameters.get(key), str))


def values_set(run: WorkflowRun, workflow: Workflow, wanted: frozenset[str]) -> Iterator[tuple[str, str]]:
    """The entry workflow's variables, oldest first and blank unless wanted. A run stores only those that it reads."""
    steps = {step.id: step for step, _block in workflow.body.walk()}
    in_call: dict[str, bool] = {}
    calls: set[str] = set()
    for event in reversed(list(step_events(run, wanted))):
        name = event["stepId"]
        if "stepType" in event:
            parent = event.get("parentStepId", "")
            in_call[name] = parent in calls or in_call.get(parent, False)
            (calls.add if event["stepType"] == "workflow_call" else calls.discard)(name)
        elif not in_call.get(name):
            step_id, output = re.sub(r"#\d+$", "", name), event["output"]
            if not event["success"]:
                policy = steps[step_id].on_error if step_id in steps else None
                if policy is None or policy.strategy == "fail":
                    continue
                output = policy.output_after(output, event["error"])
            yield from ((variable, output) for variable in variables_of(event))


def variables_of(completion: dict[str, Any]) -> list[str]:
    step_id = re.sub(r"#\d+$", "", completion["stepId"])
    return [name for name in (step_id, f"steps.{step_id}", completion.get("assignedVariable")) if name]


def step_events(run: WorkflowRun, wanted: frozenset[str]) -> Iterator[dict[str, Any]]:
    """Newest first, without the texts that nobody needs."""
    for frame in newest_frames(run.id):
        event = frame.get("value", {})
        if frame.get("name") == frames.STEP_REQUEST:
            yield {**event, "input": ""}
        elif frame.get("name") == frames.STEP_COMPLETED:
            is_wanted = not wanted.isdisjoint(variables_of(event))
            yield {**event, "assignedValue": "", "annotations": {}, "output": event["output"] if is_wanted else ""}
