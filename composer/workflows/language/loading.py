"""YAML text in, checked definitions out."""

from collections.abc import Sequence
from functools import lru_cache

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from composer.workflows import limits
from composer.workflows.language.definition import Workflow
from composer.workflows.language.problems import InvalidWorkflow, Problem, Problems, quoted
from composer.workflows.language.reading import read_workflow
from composer.workflows.language.validation import check_workflow
from composer.workflows.language.yaml_tree import read_tree, refusal

SIZE_LIMIT = gettext_noop("size limit exceeded: a bundle may hold 1 MB of YAML")


def load_workflow(text: str) -> Workflow:
    """Raises `InvalidWorkflow` with the line and cause of each problem."""
    return (recent_small if len(text) < 50_000 else recent_large)(text)


def parse_workflow(text: str) -> Workflow:
    if byte_size(text) > limits.BUNDLE_BYTES:
        raise refusal(1, _(SIZE_LIMIT))
    root, expanded_size = read_tree(text)
    problems = Problems()
    workflow = read_workflow(root, text, expanded_size, problems)
    check_workflow(workflow, problems)
    problems.raise_any()
    return workflow


# A definition takes many times the memory of its text.
recent_small = lru_cache(maxsize=64)(parse_workflow)
recent_large = lru_cache(maxsize=2)(parse_workflow)


def load_bundle(texts: Sequence[str], field: str = "workflowYamls") -> list[Workflow]:
    """The workflows of one request, entry first. A problem's file is its place in the request."""
    if len(texts) > limits.BUNDLE_WORKFLOWS:
        message = _("workflow limit exceeded: a bundle may hold {limit} workflows").format(
            limit=limits.BUNDLE_WORKFLOWS
        )
        raise InvalidWorkflow([Problem(1, message, field)])
    if sum(map(byte_size, texts)) > limits.BUNDLE_BYTES:
        raise InvalidWorkflow([Problem(1, _(SIZE_LIMIT), field)])
    workflows: dict[str, Workflow] = {}
    expanded_size = 0
    for position, text in enumerate(texts):
        try:
            workflow = load_workflow(text)
            if workflow.name.casefold() in workflows:
                raise refusal(
                    1, _("duplicate workflow name {workflow} in the bundle").format(workflow=quoted(workflow.name))
                )
            expanded_size += workflow.expanded_size
            if expanded_size > limits.BUNDLE_BYTES:
                raise refusal(1, _("alias limit exceeded: YAML aliases may not expand a bundle past 1 MB"))
        except InvalidWorkflow as invalid:
            raise invalid.within(f"{field}[{position}]") from None
        workflows[workflow.name.casefold()] = workflow
    return list(workflows.values())


def byte_size(text: str) -> int:
    return len(text.encode(errors="replace"))
