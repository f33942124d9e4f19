"""What each kind of thing is called, and the sentence that heads a change to one."""

from collections.abc import Callable
from dataclasses import dataclass

from django.utils.translation import ngettext

from commands.language.words.phrases import Phrase, phrase
from commands.plans.schemas import Change
from commands.plans.words.voice import Voice


@dataclass(frozen=True)
class Kind:
    icon: str
    noun: Phrase
    counted: Callable[[int], str]
    """Has a place for the count."""


# In the order in which a card lists them.
KINDS = {
    "table": Kind("table", phrase("the table {0}"), lambda n: ngettext("{0} table", "{0} tables", n)),
    "column": Kind("text", phrase("the column {0}"), lambda n: ngettext("{0} column", "{0} columns", n)),
    "command": Kind("command", phrase("the command {0}"), lambda n: ngettext("{0} command", "{0} commands", n)),
    "workflow": Kind("workflow", phrase("the workflow {0}"), lambda n: ngettext("{0} workflow", "{0} workflows", n)),
    "dashboard": Kind(
        "dashboard", phrase("the dashboard {0}"), lambda n: ngettext("{0} dashboard", "{0} dashboards", n)
    ),
    "view": Kind("chart-bar", phrase("the view {0}"), lambda n: ngettext("{0} saved view", "{0} saved views", n)),
    "group": Kind("users", phrase("the group {0}"), lambda n: ngettext("{0} group", "{0} groups", n)),
    "access": Kind(
        "lock",
        phrase("the access rules of {0}"),
        lambda n: ngettext("Access rules on {0} table", "Access rules on {0} tables", n),
    ),
    "approval": Kind(
        "shield",
        phrase("the approval rule of {0}"),
        lambda n: ngettext("{0} approval rule", "{0} approval rules", n),
    ),
    "trigger": Kind("bell", phrase("the trigger {0}"), lambda n: ngettext("{0} trigger", "{0} triggers", n)),
    "schedule": Kind("clock", phrase("the schedule of {0}"), lambda n: ngettext("{0} schedule", "{0} schedules", n)),
    "api_tool": Kind("globe", phrase("the API tool {0}"), lambda n: ngettext("{0} API tool", "{0} API tools", n)),
    "tag": Kind("tag", phrase("the tag {0}"), lambda n: ngettext("{0} tag", "{0} tags", n)),
    "records": Kind(
        "list", phrase("the records of {0}"), lambda n: ngettext("Records for {0} table", "Records for {0} tables", n)
    ),
    "run": Kind("play", phrase("the steps to run once"), lambda n: ngettext("{0} one-off run", "{0} one-off runs", n)),
}
# What stands between a table's name and theirs, in the name of a change.
_IN_TABLE = {"column": ".", "trigger": ": "}


def own_name(change: Change) -> str:
    """The changed thing's name, without the name of its table."""
    if change.kind == "schedule":
        return str((change.new or change.old or {}).get("command", change.name))
    return (
        change.name.removeprefix(f"{change.table}{_IN_TABLE[change.kind]}") if change.kind in _IN_TABLE else change.name
    )


def subject(voice: Voice, change: Change, name: str | None = None) -> str:
    """Such as: the column “Status” of “Orders”."""
    say = voice.say
    thing = say(KINDS[change.kind].noun, say.name(voice.named(name or own_name(change))))
    return say("{0} of {1}", thing, say.name(change.table or "")) if change.kind in _IN_TABLE else thing


def headline(voice: Voice, change: Change) -> str:
    say = voice.say
    if change.kind == "run":
        return say("Change records, once")
    if change.was:
        old, new = subject(voice, change, change.was), say.name(own_name(change))
        is_only_renamed = set(change.fields) <= {"name"}
        return (
            say("Rename {0} to {1}", old, new) if is_only_renamed else say("Rename {0} to {1}, and change it", old, new)
        )
    if change.action == "add" and change.kind in _IN_TABLE:
        return say(
            "Add {0} to {1}", say(KINDS[change.kind].noun, say.name(own_name(change))), say.name(change.table or "")
        )
    if change.action == "add" and change.kind == "records":
        return say("Add records to {0}", say.name(own_name(change)))
    sentence = {"add": phrase("Add {0}"), "update": phrase("Change {0}"), "remove": phrase("Remove {0}")}
    return say(sentence[change.action], subject(voice, change))
