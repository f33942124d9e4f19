"""How to show a text that passed between steps: as a workflow, as data, or as it is."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.tables.writes.comparison import plain_text
from composer.workflows.failures import StepFailed
from composer.workflows.language.definition import Workflow
from composer.workflows.language.fences import fenced, yaml_in
from composer.workflows.language.loading import load_workflow
from composer.workflows.language.problems import InvalidWorkflow
from composer.workflows.language.values import read_json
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


def content_of(text: str, data: Any = None) -> Content:
    """`data` is `data_in(text)` as people read it.

    A text counts as a workflow only if it is nothing else, so that an approver is shown all of it.
    """
    with suppress(InvalidWorkflow):
        if text.startswith("```yaml\n") and text == fenced(yaml_in(text)):
            workflow = load_workflow(yaml_in(text))
            return Content(workflow.source, workflow=workflow)
    return Content(text, facts=facts_of(data))


def data_in(text: str) -> Any:
    """The JSON object or list that the text is, if it is one."""
    with suppress(StepFailed):
        if len(text) <= LONGEST_DATA and text.lstrip().startswith(("{", "[")):
            return read_json(text)
    return None


def facts_of(data: Any) -> list[Fact] | None:
    if not data:
        return None
    members = data if isinstance(data, dict) else {_("Items"): data}
    return [_fact(key, value) for key, value in members.items()]


def _fact(label: str, value: Any) -> Fact:
    if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
        columns = list({key: None for row in value for key in row})
        if len(columns) <= MOST_COLUMNS:
            return Fact(label, columns=columns, rows=[[_text(row.get(key)) for key in columns] for row in value])
    return Fact(label, _text(value))


def _text(value: Any, is_inner: bool = False) -> str:
    if not isinstance(value, list | dict):
        return plain_text(value)
    if isinstance(value, list):
        text = ", ".join(_text(item, is_inner=True) for item in value)
    else:
        text = ", ".join(f"{key}: {_text(each, is_inner=True)}" for key, each in value.items())
    return f"({text})" if is_inner else text
