from chatrooms.core.errors import ErrorKind

LAST_MANAGER = ErrorKind("last_manager", 409)
STILL_HAS_ACCESS = ErrorKind("still_has_access", 409)
