"""Steps in the words of someone who has never seen the YAML."""

from datetime import datetime, timedelta

from django.template.defaultfilters import floatformat
from django.utils.timesince import timesince
from django.utils.translation import gettext_lazy as _

from composer.workflows.models import Status

LONG_SECONDS = 120
STEP_TYPES = {
    "assign": _("Set a value"),
    "cache": _("Reuse a result"),
    "checkpoint": _("Save progress"),
    "command": _("Run a command"),
    "conditional": _("Yes or no"),
    "connector_call": _("Call a service"),
    "delay": _("Pause"),
    "dynamic_workflow": _("Run a drafted workflow"),
    "emit": _("Announce an event"),
    "evaluate": _("Score"),
    "foreach": _("For each item"),
    "guard": _("Check"),
    "human_approval": _("Ask for approval"),
    "human_input": _("Ask a person"),
    "llm_call": _("Ask the model"),
    "map_reduce": _("Split and combine"),
    "parallel": _("All at once"),
    "race": _("First answer wins"),
    "reflect": _("Review and improve"),
    "retrieve_facts": _("Find facts"),
    "secure_connector_call": _("Call a service"),
    "secure_input": _("Ask for a secret"),
    "switch": _("Choose a path"),
    "tool_call": _("Run a command"),
    "transform": _("Change the text"),
    "vote": _("Pick one"),
    "wait_signal": _("Wait for a signal"),
    "while": _("Repeat"),
    "workflow_call": _("Run another workflow"),
    "workflow_yaml_validate": _("Check a draft"),
}

BUILT_INS = {"auto": _("Automatic"), "auto_review": _("Draft only"), "direct": _("Just answer")}

# The built-ins' other steps only carry text from one of these to the next, and are not shown.
BUILT_IN_STEPS = {
    "classify_route": _("Read the request"),
    "reply": _("Answer"),
    "reply_direct": _("Answer"),
    "generate_workflow_yaml": _("Write the workflow"),
    "validate_yaml": _("Check the workflow"),
    "refine_yaml": _("Revise the workflow"),
    "show_for_approval": _("Ask for approval"),
}

EDGES = {
    "true": _("yes"),
    "false": _("no"),
    "_default": _("otherwise"),
    "on_error": _("on error"),
    "on_fail": _("if not"),
    "child": _("inside"),
    "succeeded": _("done"),
    "pending_approval": _("held"),
    "rejected": _("rejected"),
}

STATUS_TONES = {
    Status.RUNNING: "accent",
    Status.WAITING: "warning",
    Status.COMPLETED: "success",
    Status.FAILED: "danger",
}


def step_title(step_id: str) -> str:
    words = step_id.replace("_", " ").strip()
    return words[:1].upper() + words[1:]


def duration(seconds: float) -> str:
    """A step that waits for a person can take weeks."""
    if seconds < LONG_SECONDS:
        return _("%(seconds)s s") % {"seconds": floatformat(seconds, 1)}
    return timesince(datetime.min, datetime.min + timedelta(seconds=seconds))
