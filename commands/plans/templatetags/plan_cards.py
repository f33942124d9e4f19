"""The card that shows a plan's changes to whoever is to approve them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django import template

from commands.plans.schemas import Change, Object
from commands.plans.words.kinds import KINDS, own_name
from commands.plans.words.telling import Told, tell
from commands.plans.words.voice import Voice, number

register = template.Library()

MOST_UNGROUPED = 6
RISKS_AT_A_GLANCE = 4
_NAMES_IN_A_GROUP = 12


@dataclass(frozen=True)
class Group:
    """The changes to things of one kind. One without a heading is shown open."""

    changes: list[Told]
    heading: str = ""
    icon: str = ""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(own_name(each.change) for each in self.changes[:_NAMES_IN_A_GROUP]))

    @property
    def counts(self) -> dict[str, int]:
        actions = [each.change.action for each in self.changes if each.change.kind != "records"]
        return {action: actions.count(action) for action in set(actions)}

    @property
    def has_risks(self) -> bool:
        return any(each.risks for each in self.changes)


@register.inclusion_tag("plans/card.html", takes_context=True)
def plan_card(
    context: template.RequestContext,
    changes: Iterable[Change | Object],
    title: str = "",
    try_url: str = "",
    state: str = "",
    open_kind: str = "",
    is_applied: bool = False,
) -> dict[str, Any]:
    """The inside of a `.card`, without a footer.

    `state` is a badge, `try_url` is a view that calls `try_command`, and changes of `open_kind` start open.
    """
    request = context["request"]
    told = tell(_voice(request), (each if isinstance(each, Change) else Change(**each) for each in changes))
    risks = [text for _rank, text in sorted((risk for each in told for risk in each.risks), key=lambda risk: risk[0])]
    return {
        "request": request,
        "title": title,
        "state": state,
        "try_url": try_url,
        "open_kind": open_kind,
        "is_applied": is_applied,
        "count": len(told),
        "risks": risks[:RISKS_AT_A_GLANCE],
        "more_risks": risks[RISKS_AT_A_GLANCE:],
        "lasting": list(dict.fromkeys(text for each in told for text in each.lasting)),
        "groups": _grouped(told),
    }


@register.inclusion_tag("plans/changes.html", takes_context=True)
def plan_changes(context: template.RequestContext, changes: Iterable[Change], is_open: bool = False) -> dict[str, Any]:
    """The rows of a card alone."""
    return {"groups": _grouped(tell(_voice(context["request"]), changes)), "is_open": is_open}


def _voice(request: Any) -> Voice:
    """One for a page, so that all its cards share one look-up of people's names."""
    voice: Voice = vars(request).setdefault("plan_voice", Voice(request.access.company_id))
    return voice


def _grouped(told: Sequence[Told]) -> list[Group]:
    if len(told) <= MOST_UNGROUPED:
        return [Group(list(told))]
    by_kind = {name: [each for each in told if each.change.kind == name] for name in KINDS}
    return [
        Group(changes, KINDS[name].counted(len(changes)).format(number(len(changes))), KINDS[name].icon)
        if len(changes) > 1
        else Group(changes)
        for name, changes in by_kind.items()
        if changes
    ]


@register.filter
def kind_icon(kind: str) -> str:
    return KINDS[kind].icon


@register.filter
def field_id(name: str) -> str:
    """An element's id for a name that may hold any character."""
    return f"field-{name.encode().hex()}"
