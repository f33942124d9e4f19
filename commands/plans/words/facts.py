"""All that a thing's value says, as labelled lines. Comparing two of these tells what a change does."""

from collections.abc import Callable, Iterator
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.formats import Format
from commands.automation.pages.events import event_in_words
from commands.automation.pages.timing import cron_in_words
from commands.language.words.expressions import Speaker
from commands.language.words.messages import mail_in_words, notice_in_words
from commands.language.words.phrases import phrase
from commands.language.words.queries import QueryTeller
from commands.plans.schemas import Object
from commands.plans.words.definitions import WrittenNarrator
from commands.plans.words.layouts import layout_facts
from commands.plans.words.voice import Voice
from commands.schemas import Line

Fact = tuple[str, str | list[str] | list[Line]]
Teller = Callable[[Voice, Object], Iterator[Fact]]

_ROLLUPS = {
    "sum": phrase("the total of {0} in the records of {1} that link here through {2}"),
    "avg": phrase("the average of {0} in the records of {1} that link here through {2}"),
    "min": phrase("the least {0} in the records of {1} that link here through {2}"),
    "max": phrase("the greatest {0} in the records of {1} that link here through {2}"),
    "count": phrase("the number of records of {1} that link here through {2}"),
}
_CHARTS = {
    "table": phrase("a table"),
    "pivot": phrase("a pivot table"),
    "number": phrase("a single figure"),
    "bar": phrase("a bar chart"),
    "line": phrase("a line chart"),
    "pie": phrase("a pie chart"),
}


def facts_of(voice: Voice, kind: str, value: Object | None) -> dict[str, list[Line]]:
    """By label. What is empty or switched off is left out."""
    told = _TELLERS[kind](voice, value) if value and kind in _TELLERS else ()
    return {label: _lines(said) for label, said in told if said}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value).decode()


def _lines(said: str | list[str] | list[Line]) -> list[Line]:
    lines = [said] if isinstance(said, str) else said
    return [each if isinstance(each, Line) else Line(depth=0, text=each, path="", kind="") for each in lines]


def _yes(flag: object) -> str:
    return _("Yes") if flag else ""


def _table(voice: Voice, table: Object) -> Iterator[Fact]:
    rights = {"write": _("View and edit"), "read": _("View only"), "none": _("No access")}
    yield _("Description"), table.get("description") or ""
    yield _("Columns"), [_column_line(voice, column) for column in table.get("columns") or ()]
    yield _("Members"), rights.get(table.get("member_access", ""), "")
    yield _("Moderators"), voice.say.listed([voice.named(each) for each in table.get("moderators") or ()])
    yield _("Unique together"), [voice.names(columns) for columns in table.get("unique_together") or ()]
    yield _("Records are named by"), voice.names([table["label"]] if table.get("label") else ())
    yield _("Order of columns"), voice.names(table.get("column_order") or ())


def _column_line(voice: Voice, column: Object) -> str:
    say = voice.say
    kind, *rules = ((label, said) for label, said in _column(voice, column) if said)
    parts = [label if said == _yes(True) else say("{0}: {1}", label, said) for label, said in rules]
    # "Links to" already says the type.
    parts = parts if column.get("table") else [str(kind[1]), *parts]
    return say("{0}: {1}", say.name(column["name"]), say("; ").join(parts))


def _column(voice: Voice, column: Object) -> Iterator[Fact]:
    say, kind = voice.say, COLUMN_TYPES[column["type"]]
    yield _("Type"), str(kind.label)
    yield _("Links to"), voice.names([column["table"]]) if column.get("table") else ""
    yield _("Options"), say.listed([say.literal(option) for option in column.get("options") or ()])
    yield _("Decimal places"), "" if column.get("scale") is None else str(column["scale"])
    yield _("Prefix"), column.get("prefix") or ""
    yield _("Shown as"), str(Format.stored(column.get("format")) or "")
    if rollup := column.get("rollup"):
        names = (voice.names([rollup.get(key) or ""]) for key in ("column", "table", "link"))
        yield _("Worked out as"), say(_ROLLUPS[rollup["function"]], *names)
    if column.get("expression"):
        yield _("Worked out as"), voice.value(column["expression"])
    yield _("Required"), _yes(column.get("required"))
    yield _("Unique"), _yes(column.get("unique"))
    if (default := column.get("default")) is not None:
        yield _("Default"), voice.named(default if kind.is_number else say.literal(default))
    yield _("Shown to people who cannot see its source"), _yes(column.get("publish"))


def _access(voice: Voice, rules: Object) -> Iterator[Fact]:
    yield _("Who sees a record"), _allowed(voice, rules.get("read"))
    yield _("Who changes a record"), _allowed(voice, rules.get("write"))
    for name, own in (rules.get("columns") or {}).items():
        column = voice.names([name])
        yield voice.say("Who sees {0}", column), _allowed(voice, (own or {}).get("read"))
        yield voice.say("Who changes {0}", column), _allowed(voice, (own or {}).get("write"))
    yield _("Message when refused"), rules.get("message") or ""


def _allowed(voice: Voice, rule: str | bool | None) -> str:
    if rule in (None, True, "true"):
        return ""
    if rule in (False, "false"):
        return _("Only the table’s managers")
    return _("Anyone, when {condition}").format(condition=voice.condition(rule))


def _approval(voice: Voice, rule: Object) -> Iterator[Fact]:
    writes = {"insert": _("Adding a record"), "update": _("Changing a record"), "delete": _("Deleting a record")}
    yield _("Changes that need approval"), [writes[each] for each in rule.get("on") or writes]
    yield _("Only when"), voice.condition(rule["when"]) if rule.get("when") else ""
    people = voice.say.listed([voice.named(each) for each in rule.get("approver_ids") or ()])
    yield _("Who approves"), people or voice.value(rule.get("approvers"))


def _trigger(voice: Voice, trigger: Object) -> Iterator[Fact]:
    yield _("When"), voice.named(event_in_words(trigger["on"], trigger.get("date")))
    yield _("Only when"), voice.condition(trigger["when"]) if trigger.get("when") else ""
    yield _("What it does"), [_action(voice, action) for action in trigger["actions"]]
    yield _("Paused"), _yes(trigger.get("enabled") is False)


def _action(voice: Voice, action: Object) -> str:
    say = voice.say
    if action["type"] == "notify":
        return voice.named(notice_in_words(say, action["recipients"], action["message"]))
    if action["type"] == "mail":
        return voice.named(mail_in_words(say, action["recipients"], action["subject"], action["message"]))
    if action["type"] == "invoke_command":
        command = voice.names([action.get("command") or action["command_id"]])
        return say("Run the command {0}{1}.", command, voice.named(say.settings(action.get("inputs") or {})))
    if action.get("api_tool_id"):
        return say("Call the API tool {0}.", voice.names([action["api_tool_id"]]))
    return say("Send a request to a web address.")


def _schedule(voice: Voice, schedule: Object) -> Iterator[Fact]:
    say, inputs = voice.say, schedule.get("inputs") or {}
    yield _("Command"), voice.names([schedule["command"]])
    yield _("When"), cron_in_words(schedule["cron"])
    yield _("Inputs"), [say("{0}: {1}", say.name(name), voice.value(value)) for name, value in inputs.items()]
    yield _("Paused"), _yes(schedule.get("enabled") is False)


def _command(voice: Voice, command: Object) -> Iterator[Fact]:
    narrator = WrittenNarrator.of_definition(command["definition"])
    runners = _("Everyone in this room") if command.get("visibility") == "chatroom" else _("Only its author")
    if command.get("run_if") is not None:
        runners = voice.say("{0}, when {1}", runners, voice.condition(command["run_if"]))
    yield _("Description"), command.get("description") or ""
    yield _("Who can run it"), runners
    yield _("Asks for"), [voice.named(line) for line in narrator.inputs()]
    yield _("What it does"), _steps(voice, narrator)
    yield _("Answers with"), [voice.named(line) for line in narrator.output()]
    yield _("Callbacks"), narrator.callbacks({})
    yield _("Offered to agents"), _yes(command.get("agent_enabled"))
    yield _("Also"), [voice.named(line) for line in narrator.extras()]


def _run(voice: Voice, run: Object) -> Iterator[Fact]:
    yield _("What it does"), _steps(voice, WrittenNarrator.of_definition({"version": 2, "steps": run.get("steps", [])}))


def _steps(voice: Voice, narrator: WrittenNarrator) -> list[Line]:
    return [Line(**vars(line) | {"text": voice.named(line.text)}) for line in narrator.steps()]


def _records(voice: Voice, records: Object) -> Iterator[Fact]:
    say = voice.say

    def cells(record: Object) -> list[str]:
        return [say("{0}: {1}", say.name(name), as_text(value)) for name, value in record.items() if value is not None]

    yield _("Records"), [voice.named(say("; ").join(cells(each))) for each in records.get("records") or ()]


def _group(voice: Voice, group: Object) -> Iterator[Fact]:
    yield _("Members"), voice.some([voice.named(each) for each in group.get("members") or ()])


def _tag(voice: Voice, tag: Object) -> Iterator[Fact]:
    yield _("Tables"), voice.names(tag.get("tables") or ())


def _api_tool(voice: Voice, tool: Object) -> Iterator[Fact]:
    yield _("Description"), voice.named(tool.get("description") or "")
    yield _("Method"), tool.get("method") or ""
    yield _("Headers"), voice.names(list(tool.get("headers") or ()))
    yield _("Open to workflows"), _yes(tool.get("open_to_workflows"))


def _workflow(voice: Voice, workflow: Object) -> Iterator[Fact]:
    text = workflow["yaml"] if isinstance(workflow["yaml"], str) else "\n".join(workflow["yaml"])
    lines = (line for line in voice.named(text).split("\n") if line.strip())
    yield (
        _("Definition"),
        [Line(depth=(len(line) - len(line.lstrip())) // 2, text=line.strip(), path="", kind="") for line in lines],
    )


def _view(voice: Voice, view: Object) -> Iterator[Fact]:
    yield _("Description"), view.get("description") or ""
    yield _("Shows"), _query(voice, view["query"])
    yield from layout_facts(voice, view["layout"]) if view.get("layout") else [(_("Shown as"), _chart(voice, view))]
    yield _shared()


def _dashboard(voice: Voice, dashboard: Object) -> Iterator[Fact]:
    say = voice.say
    yield _("Description"), dashboard.get("description") or ""
    yield _("Tiles"), [_tile(voice, tile) for tile in dashboard.get("tiles") or ()]
    filters = dashboard.get("filters") or ()
    columns = [say("{0} of {1}", say.name(each["column"]), say.name(each["table"])) for each in filters]
    yield _("Can be filtered by"), columns
    yield _shared()


def _shared() -> Fact:
    return _("Who sees it"), _("Everyone in this room, each with their own rights")


def _tile(voice: Voice, tile: Object) -> str:
    say = voice.say
    if tile.get("command"):
        shown = say("A button for the command {0}.", voice.names([tile["command"]]))
    elif tile.get("view"):
        shown = say("The view {0}.", voice.names([tile["view"]]))
    else:
        chart = _chart(voice, tile)
        shown = " ".join([*_query(voice, tile.get("query")), *([say("Show it as {0}.", chart)] if chart else ())])
    return say("{0}: {1}", say.name(tile["title"]), shown) if tile.get("title") else shown


def _query(voice: Voice, query: Object | None) -> list[str]:
    if not query:
        return [voice.say("It needs something that is gone, or that you may not see.")]
    return [voice.named(line) for line in QueryTeller(Speaker(user=voice.say("the viewer"))).sentences(query)]


def _chart(voice: Voice, shown: Object) -> str:
    return voice.say(_CHARTS[shown["chart"]]) if shown.get("chart") in _CHARTS else ""


_TELLERS: dict[str, Teller] = {
    "table": _table,
    "column": _column,
    "access": _access,
    "approval": _approval,
    "trigger": _trigger,
    "schedule": _schedule,
    "command": _command,
    "run": _run,
    "records": _records,
    "group": _group,
    "tag": _tag,
    "api_tool": _api_tool,
    "workflow": _workflow,
    "view": _view,
    "dashboard": _dashboard,
}
