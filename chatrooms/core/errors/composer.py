"""Refusals of the composer, and the ways in which a turn ends without a result."""

from chatrooms.core.errors import ErrorKind

TURN_IN_PROGRESS = ErrorKind("turn_in_progress", 409)
NO_PENDING_APPROVAL = ErrorKind("no_pending_approval", 409)
COMPOSER_UNAVAILABLE = ErrorKind("composer_unavailable", 503)
TURN_CANCELLED = ErrorKind("turn_cancelled", 503)
TURN_LOST = ErrorKind("turn_lost", 504)

INVALID_CLIENT_ID = ErrorKind("invalid_client_id", 422)
INVALID_MODE = ErrorKind("invalid_mode", 422)
INVALID_FRAME = ErrorKind("invalid_frame", 422)

# What a tool answers the model with.
DENIED = ErrorKind("denied", 403)
UNKNOWN_TOOL = ErrorKind("unknown_tool", 404)
NO_DRAFT = ErrorKind("no_draft", 409)
NOT_RUN = ErrorKind("not_run", 409)
TOOL_CALL_LIMIT = ErrorKind("tool_call_limit", 409)
INVALID_ARGUMENTS = ErrorKind("invalid_arguments", 422)
INVALID_PATCH = ErrorKind("invalid_patch", 422)
ATTACHMENT_COPIES_REST_ONLY = ErrorKind("attachment_copies_rest_only", 422)
TOOL_FAILED = ErrorKind("tool_failed", 500)
