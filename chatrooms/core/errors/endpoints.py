from chatrooms.core.errors import ErrorKind

INVALID_ENDPOINT = ErrorKind("invalid_endpoint", 422)
INVALID_BODY = ErrorKind("invalid_body", 422)
ENDPOINT_STOPPED = ErrorKind("endpoint_stopped", 403)
ENDPOINT_PAUSED = ErrorKind("endpoint_paused", 409)
ENDPOINT_GONE = ErrorKind("endpoint_gone", 410)
NOT_REPLAYABLE = ErrorKind("not_replayable", 409)
