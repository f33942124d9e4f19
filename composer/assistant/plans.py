"""The cards that apply a plan, and undo one."""

from uuid import UUID

from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from commands.execution.matching import find_people
from commands.plans.applying import apply_plan, preview_plan
from commands.plans.references import usernames_in, with_other_users
from commands.plans.undoing import undo_plan
from composer.assistant.actions import Offer
from composer.assistant.fingerprints import Changed
from composer.schemas import Json, ShownCard

# An undo refuses by itself if anything that it would put back has changed, so its card has nothing more to compare.
_AS_IT_WAS = "undo"


def with_usernames(access: RoomAccess, plan: Json) -> Json:
    """The model knows people only as the user called them. A name that fits nobody, or several, is refused later."""
    found = {name: find_people(access, name)[0] for name in usernames_in(plan) if name.strip()}
    usernames = {name: User.objects.get(id=str(best[0][0])).username for name, best in found.items() if len(best) == 1}
    return dict(with_other_users(plan, usernames))


class ApplyPlan:
    def __init__(self, offer: Offer) -> None:
        self.access = offer.access
        self.plan = with_usernames(offer.access, offer.card.request["plan"])

    def show(self, shown: ShownCard) -> None:
        preview = preview_plan(self.access, self.plan)
        shown.changes = [change.model_dump(mode="json") for change in preview.changes]
        shown.fingerprint = preview.fingerprint

    def apply(self, fingerprint: str | None, *, has_own_inputs: bool) -> Json:
        if fingerprint is None:
            raise Changed
        return {"plan_id": str(apply_plan(self.access, self.plan, fingerprint=fingerprint, source="assistant").id)}


class UndoPlan:
    def __init__(self, offer: Offer) -> None:
        self.access = offer.access
        self.plan_id = UUID(offer.card.request["plan_id"])

    def show(self, shown: ShownCard) -> None:
        undoing = undo_plan(self.access, self.plan_id, dry_run=True)
        shown.changes = [change.model_dump(mode="json") for change in undoing.changes]
        shown.fingerprint = _AS_IT_WAS

    def apply(self, fingerprint: str | None, *, has_own_inputs: bool) -> Json:
        if fingerprint != _AS_IT_WAS:
            raise Changed
        undo_plan(self.access, self.plan_id)
        return {"plan_id": str(self.plan_id)}
