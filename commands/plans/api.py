from uuid import UUID

from chatrooms.core.web.rest import RoomView, operation
from commands.plans.applying import apply_plan, preview_plan
from commands.plans.schemas import Applied, ApplyRequest, Preview, PreviewRequest
from commands.plans.undoing import undo_plan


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
    @operation(Applied, status=201)
    def post(self, body: ApplyRequest) -> Applied:
        """Apply a plan, all or nothing"""
        return apply_plan(self.access, body.plan, fingerprint=body.fingerprint, check_examples=body.check_examples)


class UndoView(PlanRoute):
    @operation(Applied)
    def post(self, plan_id: UUID) -> Applied:
        """Put structure and records back as they were before a plan"""
        return undo_plan(self.access, plan_id)
