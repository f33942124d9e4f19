from typing import Any

from rest_framework.response import Response

from chatrooms.core.errors import Refusal
from chatrooms.core.web.rest import ApiView
from composer.workflows.schemas import WorkflowError


def error_body(refusal: Refusal) -> dict[str, Any]:
    return {**refusal.extra, "code": refusal.code.upper(), "message": refusal.message}


class WorkflowView(ApiView):
    """Errors are `{code, message}`, and a request of the wrong shape is 400."""

    reading_scopes = ("read",)
    writing_scopes = ("write",)
    checks_key_limits = True
    error_shape = WorkflowError

    def refuse(self, refusal: Refusal) -> Response:
        return Response(self.describe(refusal), 400 if refusal.status == 422 else refusal.status)

    def describe(self, refusal: Refusal) -> dict[str, Any]:
        return error_body(refusal)
