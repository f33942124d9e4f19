from typing import Any

from chatrooms.core.errors import Refusal
from chatrooms.core.rest import operation
from composer.workflows import control, retrying, shapes
from composer.workflows.api.base import WorkflowView


class ControlView(WorkflowView):
    def describe(self, refusal: Refusal) -> dict[str, Any]:
        return {"error": refusal.message, **super().describe(refusal)}


class ResumeView(ControlView):
    @operation(shapes.ResumeReceipt)
    def post(self, body: shapes.ResumeRequest) -> shapes.ResumeReceipt:
        """Answer a step that waits for a person"""
        return control.resume(self.caller, body)


class SignalView(ControlView):
    @operation(shapes.SignalReceipt)
    def post(self, body: shapes.SignalRequest) -> shapes.SignalReceipt:
        """Send a signal to a run"""
        return control.signal(self.caller, body)


class StopView(ControlView):
    @operation(shapes.Receipt)
    def post(self, body: shapes.StopRequest) -> shapes.Receipt:
        """Stop a run"""
        return control.stop(self.caller, body)


class RetryView(ControlView):
    @operation(shapes.Receipt)
    def post(self, body: shapes.RetryRequest) -> shapes.Receipt:
        """Take a failed run on from its failed step"""
        return retrying.retry(self.caller, body)
