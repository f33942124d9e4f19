"""The card that starts a workflow."""

from functools import cached_property

from chatrooms.core.auth.credentials import Caller
from composer.assistant.actions import Offer
from composer.assistant.fingerprints import Fingerprint, digest, this_moment
from composer.schemas import Json, ShownCard
from composer.workflows.catalog import Registered, find_workflow
from composer.workflows.runs.starting import start_run
from composer.workflows.schemas import ChatRequest


class StartWorkflow:
    def __init__(self, offer: Offer) -> None:
        self.access = offer.access
        self.request = offer.card.request

    @cached_property
    def workflow(self) -> Registered:
        return find_workflow(self.request["workflow"], self.access)

    @property
    def subject(self) -> list[str]:
        return [self.workflow.yaml, self.request["prompt"]]

    def show(self, shown: ShownCard) -> None:
        workflow = self.workflow
        shown.workflow = {"name": workflow.name, "description": workflow.description, "prompt": self.request["prompt"]}
        shown.fingerprint = str(Fingerprint(this_moment(), digest(self.subject)))

    def apply(self, fingerprint: str | None, *, has_own_inputs: bool) -> Json:
        Fingerprint.read(fingerprint).require(self.subject)
        request = ChatRequest.model_validate({**self.request, "chatroom_id": self.access.room_id})
        return {"workflow_run_id": str(start_run(Caller(self.access.user_id), request).id)}
