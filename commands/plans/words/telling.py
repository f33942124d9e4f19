"""A change in plain words. They follow from the change alone, so a stored one is told in each reader's language."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import get_args

from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from commands.authoring.descriptions import changed_lines
from commands.language.input_fields import label_of
from commands.plans.schemas import Change, Object, Risk
from commands.plans.words import risks
from commands.plans.words.facts import as_text, facts_of
from commands.plans.words.kinds import headline
from commands.plans.words.voice import Voice
from commands.schemas import Change as Edit
from commands.schemas import Line

_GRAVITY = get_args(Risk)


@dataclass(frozen=True)
class Detail:
    """One fact of a thing: its `lines` where it is added or removed, or the `edits` of an update."""

    label: str
    lines: list[Line] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)


@dataclass(frozen=True)
class Told:
    change: Change
    text: str
    risks: list[tuple[int, str]] = field(default_factory=list)
    """Each with its rank. The gravest has the lowest."""
    notes: list[str] = field(default_factory=list)
    """The change's other consequences."""
    lasting: list[str] = field(default_factory=list)
    details: list[Detail] = field(default_factory=list)


def tell(voice: Voice, changes: Iterable[Change]) -> list[Told]:
    return [_told(voice, change) for change in changes]


def add_words(access: RoomAccess, changes: Sequence[Change]) -> None:
    """Fill in `text` and `details`, in the active language."""
    voice = Voice(access.company_id)
    for change in changes:
        told = _told(voice, change)
        lasting = [voice.say("Cannot be undone: {0}", each) for each in told.lasting]
        facts = [sentence for detail in told.details for sentence in _sentences(voice, detail)]
        change.text = told.text
        change.details = [*(text for _rank, text in told.risks), *lasting, *told.notes, *facts]


def differences(voice: Voice, kind: str, old: Object, new: Object, fields: Sequence[str]) -> list[Detail]:
    before, after = facts_of(voice, kind, old), facts_of(voice, kind, new)
    found = (Detail(label, edits=_edits(before.get(label, []), after.get(label, []))) for label in after | before)
    details = [detail for detail in found if detail.edits]
    if not details:
        # Words can hide a small difference, such as a tile's width.
        keys = [key for key in fields if key not in ("name", "secrets")]
        written = [(key, voice.named(as_text(old.get(key))), voice.named(as_text(new.get(key)))) for key in keys]
        details = [Detail(label_of(key), edits=[Edit(op="changed", before=was, text=now)]) for key, was, now in written]
    return details


def _told(voice: Voice, change: Change) -> Told:
    sentences = list(risks.consequences(voice, change))
    return Told(
        change,
        headline(voice, change),
        risks=sorted((_GRAVITY.index(risk), text) for risk, text in sentences if _is_risk(change, risk)),
        notes=[text for risk, text in sentences if not _is_risk(change, risk) and risk != "removes"],
        lasting=list(risks.lasting(voice, change)),
        details=_details(voice, change),
    )


def _is_risk(change: Change, risk: Risk) -> bool:
    return risk in change.risks or (risk == "removes" and bool(change.risks))


def _details(voice: Voice, change: Change) -> list[Detail]:
    if change.action != "update":
        return [Detail(*fact) for fact in facts_of(voice, change.kind, change.new or change.old).items()]
    details = differences(voice, change.kind, change.old or {}, change.new or {}, change.fields)
    if "secrets" in change.fields:
        details.append(Detail(_("Secrets"), edits=[Edit(op="added", text=_("Replaced, and not shown here."))]))
    return details


def _edits(before: list[Line], after: list[Line]) -> list[Edit]:
    return list(changed_lines(*([(line.depth, line.text) for line in lines] for lines in (before, after))))


def _sentences(voice: Voice, detail: Detail) -> Iterator[str]:
    say = voice.say
    for line in detail.lines:
        yield say("{0}: {1}", detail.label, "– " * line.depth + line.text)
    for edit in detail.edits:
        if edit.op == "changed":
            yield say("{0}: {1} → {2}", detail.label, edit.before, edit.text)
        else:
            yield (
                say("{0}, added: {1}", detail.label, edit.text)
                if edit.op == "added"
                else say("{0}, removed: {1}", detail.label, edit.text)
            )
