"""The saved workflows that may name a department."""

from collections.abc import Iterator
from contextlib import suppress
from uuid import UUID

from chatrooms.core.accounts.departments import Formula
from chatrooms.tables.department_formulas import FIELD
from commands.department_formulas import of_commands
from commands.models import Command
from composer.workflows.language.definition import Workflow
from composer.workflows.language.expressions import Expression, Mistake, Value, Variable, inner_values
from composer.workflows.language.loading import load_workflow
from composer.workflows.language.mistakes import commands_named
from composer.workflows.language.problems import InvalidWorkflow
from composer.workflows.models import SavedWorkflow


def of_workflows(company_id: UUID) -> Iterator[Formula]:
    """A workflow's values are all text, so its "Sales" need not be the department.

    It is taken to be where the workflow speaks of a department, or runs a command that reads one. Any other workflow
    stops no change, and only its author is told.
    """
    readers = _commands_that_read_one(company_id)
    for saved in SavedWorkflow.objects.filter(chatroom__company=company_id).select_related("chatroom").iterator():
        with suppress(InvalidWorkflow):
            workflow = load_workflow(saved.yaml)
            runs_a_reader = any((saved.chatroom_id, name) in readers for name in commands_named(workflow))
            reads_one = runs_a_reader or FIELD in saved.yaml.casefold()
            quoted = frozenset(_texts_of(workflow))
            yield Formula(
                saved.chatroom,
                saved.name,
                quoted,
                is_personal=not reads_one,
                author_id=saved.author_id,
                decides_access=False,
            )


def _commands_that_read_one(company_id: UUID) -> set[tuple[UUID, str]]:
    """Each one's room, with every name by which a step can run it."""
    readers = {(each.room.id, each.owner) for each in of_commands(company_id)}
    commands = Command.objects.filter(chatroom__company=company_id, name__in={name for _room_id, name in readers})
    return {
        (room_id, str(alias))
        for room_id, name, *others in commands.values_list("chatroom", "name", "id", "agent_tool_name")
        if (room_id, name) in readers
        for alias in (name, *others)
    }


def _texts_of(workflow: Workflow) -> Iterator[str]:
    for step, _block in workflow.body.walk():
        yield from step.branches
        yield from _texts(step.parameters)


def _texts(value: Value | Expression) -> Iterator[str]:
    if isinstance(value, str):
        yield value.strip()
    elif not isinstance(value, Variable | Mistake):
        for inner in inner_values(value):
            yield from _texts(inner)
