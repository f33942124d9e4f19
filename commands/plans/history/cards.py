"""Changes of structure, as cards in the room's conversation."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from operator import attrgetter

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from chatrooms.tables.reads.alike import kept, shared
from chatrooms.tables.reads.reader import Reader
from chatrooms.timeline.cards.sources import Card, Source, Span, microseconds_of
from commands.plans.history.listing import shown_title
from commands.plans.history.visibility import Onlooker
from commands.plans.models import AppliedPlan
from commands.plans.schemas import Change
from commands.plans.undoing import is_open_to_undo
from commands.plans.words.kinds import own_name

_LOOKED_AT = 50
_NAMED = 3
_EPOCH = datetime.fromtimestamp(0, UTC)
_NEWEST = f"""
    SELECT place, plan.*
    FROM unnest(%s::timestamptz[], %s::timestamptz[]) WITH ORDINALITY spans (low, high, place), LATERAL (
        SELECT id, user_id, title, source, changes, created_at, undone_at, left(sealed_journal, 1) AS sealed_journal
        FROM plans_appliedplan WHERE chatroom_id = %s AND created_at > low AND created_at < high
        ORDER BY created_at DESC LIMIT {_LOOKED_AT}
    ) plan ORDER BY place, created_at DESC"""


def _newest(reader: Reader, spans: Sequence[Span], count: int) -> list[list[Card]]:
    plans = shared(("plans", *spans), lambda: _plans_in(reader, spans))
    version = (spans, count, [(plan.id, plan.undone_at) for plan in plans])
    return kept("plans", lambda: _cards(reader, plans, len(spans), count), version)


def _plans_in(reader: Reader, spans: Sequence[Span]) -> list[AppliedPlan]:
    lows, highs = ([_EPOCH + timedelta(microseconds=each) for each in ends] for ends in zip(*spans, strict=True))
    return list(AppliedPlan.objects.raw(_NEWEST, [lows, highs, reader.access.room_id]))


def _cards(reader: Reader, plans: Sequence[AppliedPlan], span_count: int, count: int) -> list[list[Card]]:
    onlooker = Onlooker(reader.access)
    found: list[list[Card]] = [[] for _span in range(span_count)]
    for plan in plans:
        cards = found[plan.place - 1]  # type: ignore[attr-defined]
        if len(cards) < count and (changes := onlooker.changes(plan)):
            cards.append(_card(reader, plan, changes))
    return found


def _card(reader: Reader, plan: AppliedPlan, changes: list[Change]) -> Card:
    """Undo is offered to managers and to whoever made it. History offers it to everyone who may."""
    access = reader.access
    names = list(dict.fromkeys(change.table or own_name(change) for change in changes))
    things = ", ".join(names[:_NAMED]) + ("…" if names[_NAMED:] else "")
    title = shown_title(access, plan, changes) or _("Set up: {things}").format(things=things)
    is_theirs = access.is_manager or (plan.user_id == access.user_id and plan.source != "import")
    facts = {"can_undo": is_theirs and is_open_to_undo(access, plan)}
    status = "undone" if plan.undone_at else "applied"
    at = plan.created_at
    return Card("plan", plan.id, microseconds_of(at), at, plan.user_id, title, status, facts, topic=plan.source)


PLANS = Source(
    kind="plan",
    icon="settings",
    template="plans/conversation_card.html",
    position=attrgetter("microseconds"),
    newest=_newest,
    counted=lambda count: ngettext("{count} change to the setup", "{count} changes to the setup", count),
)
