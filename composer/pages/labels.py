"""The chat's words for what a turn is doing, and for why one ended without a result."""

from django.utils.translation import gettext as _

from composer.llm import failures
from composer.models import Outcome
from composer.threads.items import Answer, Card, Failure
from composer.workflows.catalog import DEFAULT_WORKFLOW

UNDOING = ("undo_run", "undo_plan")


def tool_labels() -> dict[str, str]:
    return {
        "ask": _("Looking up the answer"),
        "run_command": _("Filling in the form"),
        "run_once": _("Working out the changes"),
        "propose_plan": _("Planning what to build"),
        "undo": _("Working out the undo"),
        "start_workflow": _("Preparing the workflow"),
        "read_manual": _("Reading the manual"),
        "list_tables": _("Looking through the tables"),
        "get_table_schema": _("Reading the columns"),
        "list_tags": _("Looking through the tags"),
        "list_commands": _("Looking through the commands"),
        "load_command": _("Opening the command"),
        "list_api_tools": _("Looking through the API tools"),
        "wire_api_tool": _("Connecting an API tool"),
        "propose_tables": _("Planning new tables"),
        "write_draft": _("Drafting the command"),
        "edit_draft": _("Revising the draft"),
        "validate_draft": _("Checking the draft"),
        "preview_example": _("Trying an example"),
        "task": _("Working out the details"),
        "save_command": _("Getting it ready to save"),
    }


def title_of(item: Answer | Card) -> str:
    if isinstance(item, Answer):
        return item.title
    if item.action == "start_workflow" and item.title == DEFAULT_WORKFLOW:
        return _("A new workflow")
    title = item.title or _("Changes to the room")
    return _("Undo: %(title)s") % {"title": title} if item.action in UNDOING else title


def cause_of(failure: Failure) -> str:
    causes: dict[str, str] = {
        failures.ContextTooShort.code: _(
            "This conversation is more than the model can read. "
            "Start a new one, or ask the operator to give the model a longer context."
        ),
        failures.ReplyTooLong.code: _(
            "The model ran out of room before it finished its reply. Try asking for less at a time."
        ),
        failures.ReplyFiltered.code: _("The model’s provider withheld the reply. Try putting it another way."),
        failures.ModelTooSlow.code: _(
            "The model did not answer in time. Try again, or ask the operator to raise its time limit."
        ),
        Outcome.CANCELLED: _("Stopped before it finished."),
        Outcome.LOST: _("The server restarted while it was working."),
        Outcome.INTERNAL_ERROR: _("Something went wrong on the server. The problem has been logged."),
    }
    if cause := causes.get(failure.code) or causes.get(failure.outcome):
        return cause
    if failure.of_decision:
        return _("That did not go through, and nothing was changed. The card is still waiting.")
    return _("The model gave no usable answer. If trying again does not help, ask the operator to test the model.")
