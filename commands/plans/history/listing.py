"""A room's history, as one person may see it."""

from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Listing, Paging
from chatrooms.core.web.paging import page_of
from commands.plans.engine.changes import risks_first
from commands.plans.history.schemas import PlanEntry
from commands.plans.history.visibility import Onlooker
from commands.plans.models import AppliedPlan
from commands.plans.schemas import Change
from commands.plans.undoing import can_undo

_ORDER = "-created_at"


def list_history(access: RoomAccess, paging: Paging) -> Listing[PlanEntry]:
    """Newest first. Hidden entries leave no short page, and no cursor that leads to nothing."""
    plans, onlooker = AppliedPlan.objects.filter(chatroom_id=access.room_id), Onlooker(access)
    seen: dict[UUID, list[Change]] = {}
    batch = Paging(limit=paging.limit + 1, cursor=paging.cursor)
    while len(seen) <= paging.limit:
        found = page_of(plans.defer("sealed_journal"), batch, lambda plan: (plan.id, onlooker.changes(plan)), _ORDER)
        seen |= {plan_id: changes for plan_id, changes in found.items if changes}
        if found.next_cursor is None:
            break
        batch = Paging(cursor=found.next_cursor)
    shown = plans.filter(id__in=seen).select_related("user", "undone_by")
    return page_of(shown, paging, lambda plan: _entry(access, plan, seen[plan.id]), _ORDER)


def get_entry(access: RoomAccess, plan_id: UUID | str) -> PlanEntry:
    plan = AppliedPlan.objects.filter(chatroom_id=access.room_id, id=plan_id).first()
    if not (plan and (changes := Onlooker(access).changes(plan))):
        raise NOT_FOUND(_("Plan not found."))
    return _entry(access, plan, changes)


def shown_title(access: RoomAccess, plan: AppliedPlan, changes: list[Change]) -> str:
    is_whole = len(changes) == len(plan.changes) and (access.is_manager or plan.user_id == access.user_id)
    return plan.title if is_whole else ""


def _entry(access: RoomAccess, plan: AppliedPlan, changes: list[Change]) -> PlanEntry:
    return PlanEntry(
        id=plan.id,
        title=shown_title(access, plan, changes),
        source=plan.source,
        user_id=plan.user_id,
        user_name=plan.user.name if plan.user else "",
        created_at=plan.created_at,
        undone_at=plan.undone_at,
        undone_by_name=plan.undone_by.name if plan.undone_by else "",
        can_undo=can_undo(access, plan),
        changes=risks_first(changes),
    )
