from typing import Any

from rest_framework import exceptions
from rest_framework.response import Response

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import (
    FORBIDDEN,
    INVALID_REQUEST,
    METHOD_NOT_ALLOWED,
    TOO_MANY_REQUESTS,
    UNAUTHENTICATED,
)
from chatrooms.core.errors.exceptions import as_refusal

_KINDS = {401: UNAUTHENTICATED, 403: FORBIDDEN, 405: METHOD_NOT_ALLOWED, 429: TOO_MANY_REQUESTS}


def exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    """Answer a refusal in the view's error format. Anything else is a fault of ours, and is raised again."""
    refusal = _from_drf(error) if isinstance(error, exceptions.APIException) else as_refusal(error)
    if refusal is None:
        return None
    response: Response = context["view"].refuse(refusal)
    for name, value in refusal.headers.items():
        response[name] = value
    return response


def _from_drf(error: exceptions.APIException) -> Refusal | None:
    if isinstance(error, exceptions.ParseError):
        # DRF wraps Django's own message in a longer one.
        return INVALID_REQUEST(str(error.__context__ or error))
    kind = _KINDS.get(error.status_code)
    return kind(str(error)) if kind else None
