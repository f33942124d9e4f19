from chatrooms.core.errors import ErrorKind

INVALID_COLUMN = ErrorKind("invalid_column", 422)
INVALID_CURSOR = ErrorKind("invalid_cursor", 422)
INVALID_EXPRESSION = ErrorKind("invalid_expression", 422)
INVALID_QUERY = ErrorKind("invalid_query", 422)
INVALID_RULE = ErrorKind("invalid_rule", 422)
INVALID_VALUE = ErrorKind("invalid_value", 422)
PUBLISH_REQUIRED = ErrorKind("publish_required", 422)
QUERY_FAILED = ErrorKind("query_failed", 422)
UNKNOWN_NAMES = {
    code: ErrorKind(code, 422) for code in ("unknown_table", "ambiguous_table", "unknown_column", "ambiguous_column")
}

CANNOT_RESTORE = ErrorKind("cannot_restore", 409)
CONVERSION_FAILED = ErrorKind("conversion_failed", 409)
IN_USE = ErrorKind("in_use", 409)
STOPPED = ErrorKind("stopped", 409)
