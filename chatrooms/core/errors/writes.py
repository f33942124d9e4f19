from chatrooms.core.errors import ErrorKind
from chatrooms.core.errors.common import FORBIDDEN, NOT_FOUND

INVALID_INPUTS = ErrorKind("invalid_inputs", 422)
ASSERTION_FAILED = ErrorKind("assertion_failed", 409)
ROW_NOT_FOUND = ErrorKind("row_not_found", 409)
AMBIGUOUS_ROW = ErrorKind("ambiguous_row", 409)
CONSTRAINT_VIOLATION = ErrorKind("constraint_violation", 409)
EMPTY_OPERAND = ErrorKind("empty_operand", 409)
ARITHMETIC_ERROR = ErrorKind("arithmetic_error", 409)
LIMIT_EXCEEDED = ErrorKind("limit_exceeded", 409)

RUN_FAILURES = {
    kind.code: kind
    for kind in (
        INVALID_INPUTS,
        FORBIDDEN,
        NOT_FOUND,
        ASSERTION_FAILED,
        ROW_NOT_FOUND,
        AMBIGUOUS_ROW,
        CONSTRAINT_VIOLATION,
        EMPTY_OPERAND,
        ARITHMETIC_ERROR,
        LIMIT_EXCEEDED,
    )
}

KEY_REUSED = ErrorKind("idempotency_key_reused", 422)
COLUMNS_CHANGED = ErrorKind("columns_changed", 409)
NO_APPROVER = ErrorKind("no_approver", 409)
ALREADY_DECIDED = ErrorKind("already_decided", 409)
RUN_REJECTED = ErrorKind("run_rejected", 409)
UNDO_CONFLICT = ErrorKind("undo_conflict", 409)
NOT_UNDOABLE = ErrorKind("not_undoable", 409)
CURSOR_EXPIRED = ErrorKind("cursor_expired", 410)
