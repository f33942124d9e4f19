from chatrooms.core.errors import ErrorKind

INVALID_COMMAND = ErrorKind("invalid_command", 422)
COMMAND_BROKEN = ErrorKind("command_broken", 409)
