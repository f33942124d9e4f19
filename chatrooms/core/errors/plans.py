from chatrooms.core.errors import ErrorKind

INVALID_PLAN = ErrorKind("invalid_plan", 422)
STALE_PLAN = ErrorKind("stale_plan", 409)
EXAMPLE_FAILED = ErrorKind("example_failed", 422)
NEEDS_APPROVAL = ErrorKind("needs_approval", 409)

INCOMPLETE_IMPORT = ErrorKind("incomplete_import", 422)
CANNOT_LOAD_RECORDS = ErrorKind("cannot_load_records", 409)
DRIFT = ErrorKind("drift", 409)
