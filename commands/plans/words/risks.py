"""What someone must know of a change before they approve it, and what an undo would leave."""

from collections.abc import Iterator

from django.utils.text import capfirst
from django.utils.translation import ngettext

from commands.language.words.phrases import phrase
from commands.plans.schemas import AccessChange, Change, Risk, Written
from commands.plans.words.kinds import subject
from commands.plans.words.voice import Voice, number

_LEVELS = ("none", "some", "all")
_GAINED = {
    "read": phrase("Can now see {0}: {1}."),
    "write": phrase("Can now change {0}: {1}."),
    "run": phrase("Can now run {0}: {1}."),
    "belong": phrase("Now in {0}: {1}."),
}
_LOST = {
    "read": phrase("Can no longer see {0}: {1}."),
    "write": phrase("Can no longer change {0}: {1}."),
    "run": phrase("Can no longer run {0}: {1}."),
    "belong": phrase("No longer in {0}: {1}."),
}
_NARROWED = {"read": phrase("Can now see only {0}: {1}."), "write": phrase("Can now change only {0}: {1}.")}
_MOVED = {
    "read": phrase("May see other parts of {0} than before: {1}."),
    "write": phrase("May change other parts of {0} than before: {1}."),
}


def consequences(voice: Voice, change: Change) -> Iterator[tuple[Risk, str]]:
    """Each sentence stands alone, and comes with the risk that it explains if the change has that risk."""
    say, facts, thing = voice.say, change.facts, subject(voice, change)
    if change.action == "remove":
        yield "removes", _removal(voice, change, thing)
    for written in facts.written:
        yield from _writes(voice, written)
    if change.kind == "run" and not facts.written:
        yield "rewrites_records", say("No record matches, so none changes.")
    if facts.converted is not None:
        text = ngettext("Converts {0} value in {1}.", "Converts {0} values in {1}.", facts.converted)
        yield "converts", say.fill(text, number(facts.converted), thing)
    for access in facts.access:
        yield _access(voice, change, access)
    if facts.revealed:
        yield (
            "reveals",
            capfirst(say("{0} can show people what they may not read in {1}.", thing, voice.names(facts.revealed))),
        )
    if change.kind == "approval" and change.action != "remove":
        sentence = (
            phrase("Some changes to {0} will wait for approval.")
            if change.action == "add"
            else phrase("What waits for approval in {0}, or who approves it, changes.")
        )
        yield "changes_approval", say(sentence, say.name(change.table or change.name))
    if facts.hosts and change.action != "remove":
        yield "calls_hosts", capfirst(say("{0} sends data to {1}.", thing, voice.names(facts.hosts)))
    if dropped := [host for host in facts.old_hosts if host not in facts.hosts]:
        yield "calls_hosts", capfirst(say("{0} no longer sends data to {1}.", thing, voice.names(dropped)))
    if facts.sends_mail:
        yield "sends_mail", capfirst(say("{0} sends email, which can leave the company.", thing))
    if facts.runs_as and change.action != "remove":
        now, before = voice.person(facts.runs_as), voice.person(facts.ran_as or facts.runs_as)
        is_taken_over = facts.ran_as not in (None, facts.runs_as)
        runs = (
            say("{0} runs by itself, as {1} in place of {2}.", thing, now, before)
            if is_taken_over
            else say("{0} runs by itself, as {1}.", thing, now)
        )
        yield "runs_unattended", capfirst(runs)


def lasting(voice: Voice, change: Change) -> Iterator[str]:
    say = voice.say
    if "messages" in change.facts.lasting:
        yield say("Its changes to records send messages or requests, which cannot be called back.")
    if "later_runs" in change.facts.lasting:
        yield say("An undo does not take back what {0} has done by then.", subject(voice, change))


def _removal(voice: Voice, change: Change, thing: str) -> str:
    say, hidden = voice.say, change.facts.hidden
    if change.kind == "approval":
        return say("Changes to {0} will no longer wait for approval.", say.name(change.table or change.name))
    if hidden is None:
        return say("Removes {0}.", thing)
    if hidden == 0:
        return say("Removes {0}, which is empty.", thing)
    if change.kind == "table":
        text = ngettext("Removes {1}, which hides {0} record.", "Removes {1}, which hides {0} records.", hidden)
    else:
        text = ngettext("Removes {1}, which hides {0} value.", "Removes {1}, which hides {0} values.", hidden)
    return say.fill(text, number(hidden), thing)


def _writes(voice: Voice, written: Written) -> Iterator[tuple[Risk, str]]:
    texts = (
        (written.deleted, ngettext("Deletes {0} record from {1}.", "Deletes {0} records from {1}.", written.deleted)),
        (written.updated, ngettext("Changes {0} record in {1}.", "Changes {0} records in {1}.", written.updated)),
        (written.inserted, ngettext("Adds {0} record to {1}.", "Adds {0} records to {1}.", written.inserted)),
    )
    for count, text in texts:
        if count:
            yield "rewrites_records", voice.say.fill(text, number(count), voice.say.name(written.table))


def _access(voice: Voice, change: Change, access: AccessChange) -> tuple[Risk, str]:
    narrows = _LEVELS.index(access.new) < _LEVELS.index(access.old)
    if access.new == access.old:
        sentences = _MOVED
    else:
        sentences = _LOST if access.new == "none" else _NARROWED if narrows else _GAINED
    said = voice.say(sentences[access.right], _reach(voice, change, access), voice.some(access.people, access.count))
    return "closes_access" if narrows else "opens_access", said


def _reach(voice: Voice, change: Change, access: AccessChange) -> str:
    """Such as: “Cost” in some records of “Orders”."""
    if access.right in ("run", "belong"):
        return subject(voice, change)
    say = voice.say
    table = say.name(change.table or change.name)
    if access.new in ("none", access.old):
        return say("{0} of {1}", say.name(access.column), table) if access.column else table
    records = say("every record of {0}", table) if access.new == "all" else say("some records of {0}", table)
    return say("{0} in {1}", say.name(access.column), records) if access.column else records
