from uuid import UUID

from chatrooms.core.web.rest import Listing, Paging, Reply, RoomView, operation
from chatrooms.tables.writes.approvals import decisions
from chatrooms.tables.writes.runs import listing
from chatrooms.tables.writes.schemas import Consent, Effect, Rejection, RunOut, RunQuery, RunResult, RunSummary
from chatrooms.tables.writes.undo.undoing import undo_run


class RunRoute(RoomView):
    api_keys = False
    writes_room = True


class RunsView(RunRoute):
    @operation(Listing[RunSummary])
    def get(self, query: RunQuery) -> Listing[RunSummary]:
        """List the runs that I may see, newest first"""
        return listing.list_runs(self.access, query)


class RunView(RunRoute):
    @operation(RunOut)
    def get(self, run_id: UUID) -> RunOut:
        """Read a run, with its first effects"""
        return listing.get_run(self.access, run_id)


class EffectsView(RunRoute):
    @operation(Listing[Effect])
    def get(self, run_id: UUID, query: Paging) -> Listing[Effect]:
        """List a run's effects"""
        return listing.list_effects(self.access, run_id, query)


class UndoView(RunRoute):
    @operation(RunResult, also={202: RunResult})
    def post(self, run_id: UUID, idempotency_key: str | None) -> Reply:
        """Put back every record that a run changed"""
        return _reply(undo_run(self.access, run_id, idempotency_key=idempotency_key))


class ApproveView(RunRoute):
    @operation(RunResult, also={202: RunResult})
    def post(self, run_id: UUID, body: Consent) -> Reply:
        """Approve a waiting run"""
        return _reply(decisions.approve_run(self.access, run_id, body.fingerprint))


class RejectView(RunRoute):
    @operation(RunResult)
    def post(self, run_id: UUID, body: Rejection) -> RunResult:
        """Reject a waiting run"""
        return decisions.reject_run(self.access, run_id, body.reason)


class WithdrawView(RunRoute):
    @operation(RunResult)
    def post(self, run_id: UUID) -> RunResult:
        """Take back my own waiting run"""
        return decisions.withdraw_run(self.access, run_id)


def _reply(result: RunResult) -> Reply:
    return Reply(result, result.http_status)
