from uuid import UUID

from django.utils import translation

from chatrooms.core.web.rest import Listing, RoomView, operation
from commands.plans.applying import apply_plan, preview_plan
from commands.plans.history.listing import get_entry, list_history
from commands.plans.history.schemas import PlanEntry, PlansQuery
from commands.plans.schemas import Applied, ApplyRequest, Preview, PreviewRequest
from commands.plans.undoing import undo_plan
from commands.plans.words.telling import add_words
from commands.schemas import LanguageQuery


class PlanRoute(RoomView):
    scoped_keys = True
    api_keys = False
    writes_room = True


class PreviewView(PlanRoute):
    # It holds no table, so it takes no place from the room's writers.
    writes_room = False
    runs_queries = True

    @operation(Preview, writes=False)
    def post(self, body: PreviewRequest) -> Preview:
        """Say what a plan would change, and change nothing"""
        return preview_plan(self.access, body.plan, check_examples=body.check_examples, trial=body.trial)


class PlansView(PlanRoute):
    @operation(Listing[PlanEntry])
    def get(self, query: PlansQuery) -> Listing[PlanEntry]:
        """List the room's plans and the changes of structure made by hand, newest first"""
        listing = list_history(self.access, query)
        with translation.override(query.language):
            add_words(self.access, [change for entry in listing.items for change in entry.changes])
        return listing

    @operation(Applied, status=201)
    def post(self, body: ApplyRequest) -> Applied:
        """Apply a plan, all or nothing"""
        return apply_plan(self.access, body.plan, fingerprint=body.fingerprint, check_examples=body.check_examples)


class PlanView(PlanRoute):
    @operation(PlanEntry)
    def get(self, plan_id: UUID, query: LanguageQuery) -> PlanEntry:
        """Read one entry of the room's history"""
        entry = get_entry(self.access, plan_id)
        with translation.override(query.language):
            add_words(self.access, entry.changes)
        return entry


class UndoView(PlanRoute):
    @operation(Applied)
    def post(self, plan_id: UUID) -> Applied:
        """Put structure and records back as they were before a plan"""
        return undo_plan(self.access, plan_id)
