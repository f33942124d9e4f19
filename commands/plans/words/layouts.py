"""How a view of records is drawn, and what moving its cards does."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from commands.plans.schemas import Object
from commands.plans.words.voice import Voice


def layout_facts(voice: Voice, layout: Object) -> Iterator[tuple[str, str | list[str]]]:
    say = voice.say
    if layout["kind"] == "grid":
        yield _("Shown as"), say("a grid")
        return
    by = voice.names([layout["by"]])
    if layout["kind"] == "board":
        yield _("Shown as"), say("a board with a lane for each {0}", by)
    elif layout.get("until"):
        yield _("Shown as"), say("a calendar from {0} to {1}", by, voice.names([layout["until"]]))
    else:
        yield _("Shown as"), say("a calendar by {0}", by)
    yield _("Show on each card"), voice.names(layout["fields"]) if layout.get("fields") else ""
    moves = dict(layout.get("moves") or {})
    usual = _move(voice, moves.pop("*")) if "*" in moves else _("Edits the record")
    lanes = {"true": _("Yes"), "false": _("No")}
    told = [
        say("{0}: {1}", say.name(lanes.get(lane, lane)), _move(voice, name)) for lane, name in sorted(moves.items())
    ]
    yield _("Moving a card"), [*told, say("{0}: {1}", _("Otherwise"), usual) if told else usual]


def _move(voice: Voice, command: str | None) -> str:
    return _("Runs %(name)s") % {"name": voice.named(command)} if command else _("Not allowed")
