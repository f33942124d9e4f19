from typing import Any

from chatrooms.core.errors import Refusal
from chatrooms.core.web.rest import operation
from composer.workflows import schemas
from composer.workflows.api.base import WorkflowView
from composer.workflows.runs import control, retrying


class ControlView(WorkflowView):
    def describe(self, refusal: Refusal) -> dict[str, Any]:
        return {"error": refusal.message, **super().describe(refusal)}


class ResumeView(ControlView):
    @operation(schemas.ResumeReceipt)
    def post(self, body: schemas.ResumeRequest) -> schemas.ResumeReceipt:
        """Answer a step that waits for a person"""
        return control.resume(self.caller, body)


class SignalView(ControlView):
    @operation(schemas.SignalReceipt)
    def post(self, body: schemas.SignalRequest) -> schemas.SignalReceipt:
        """Send a signal to a run"""
        return control.signal(self.caller, body)


class StopView(ControlView):
    @operation(schemas.Receipt)
    def post(self, body: schemas.StopRequest) -> schemas.Receipt:
        """Stop a run"""
        return control.stop(self.caller, body)


class RetryView(ControlView):
    @operation(schemas.Receipt)
    def post(self, body: schemas.RetryRequest) -> schemas.Receipt:
        """Take a failed run on from its failed step"""
        return retrying.retry(self.caller, body)
