"""Workflow chat's routes answer with these codes in capitals."""

from chatrooms.core.errors import ErrorKind

PROMPT_REQUIRED = ErrorKind("prompt_required", 400)
INVALID_WORKFLOW_YAML = ErrorKind("invalid_workflow_yaml", 400)
INVALID_INPUT_PART = ErrorKind("invalid_input_part", 400)
CONFLICTING_SCOPE_ID = ErrorKind("conflicting_scope_id", 400)
EXPECTED_WEBSOCKET = ErrorKind("expected_websocket", 400)
EMPTY_COMMAND = ErrorKind("empty_command", 400)
INVALID_COMMAND = ErrorKind("invalid_command", 400)
INVALID_COMMAND_ENCODING = ErrorKind("invalid_command_encoding", 400)
WORKFLOW_NOT_FOUND = ErrorKind("workflow_not_found", 404)
AGENT_NOT_FOUND = ErrorKind("agent_not_found", 404)
RUN_MISMATCH = ErrorKind("run_mismatch", 409)
STEP_NOT_WAITING = ErrorKind("step_not_waiting", 409)
RUN_NOT_ACTIVE = ErrorKind("run_not_active", 409)
RUN_NOT_FAILED = ErrorKind("run_not_failed", 409)
TOO_MANY_SIGNALS = ErrorKind("too_many_signals", 409)
RUN_EXECUTION_FAILED = ErrorKind("run_execution_failed", 500)
