"""How to show a text that passed between steps: as a workflow, as data, or as it is."""

from dataclasses import dataclass
from typing import Any

from composer.workflows.failures import StepFailed
from composer.workflows.language.definition import Workflow
from composer.workflows.language.fences import fenced, yaml_in
from composer.workflows.language.loading import load_workflow
from composer.workflows.language.problems import InvalidWorkflow
from composer.workflows.language.values import as_text, read_json
from composer.workflows.pages.diagram import Diagram

LONGEST_DATA = 20_000
MOST_COLUMNS = 12


@dataclass(frozen=True)
class Fact:
    label: str
    text: str = ""
    columns: list[str] | None = None
    rows: list[list[str]] | None = None


@dataclass(frozen=True)
class Content:
    text: str
    workflow: Workflow | None = None
    facts: list[Fact] | None = None

    @property
    def diagram(self) -> Diagram | None:
        return Diagram(self.workflow) if self.workflow else None


def content_of(text: str) -> Content:
    """A text counts as a workflow only if it is nothing else, so that an approver is shown all of it."""
    try:
        if text.startswith("```yaml\n") and text == fenced(yaml_in(text)):
            workflow = load_workflow(yaml_in(text))
            return Content(workflow.source, workflow=workflow)
        if len(text) <= LONGEST_DATA and isinstance(data := read_json(text), dict):
            return Content(text, facts=[fact_of(key, value) for key, value in data.items()])
    except (InvalidWorkflow, StepFailed):
        pass
    return Content(text)


def fact_of(label: str, value: Any) -> Fact:
    if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
        columns = list({key: None for row in value for key in row})
        if len(columns) <= MOST_COLUMNS:
            return Fact(label, columns=columns, rows=[[as_text(row.get(key)) for key in columns] for row in value])
    return Fact(label, as_text(value))
