"""Refusals of the model catalog and of quotas."""

from chatrooms.core.errors import ErrorKind

JOB_MODEL_NOT_CONFIGURED = ErrorKind("job_model_not_configured", 409)
MODEL_UNAVAILABLE = ErrorKind("composer_model_unavailable", 422)
MODEL_PINNED = ErrorKind("model_pinned", 409)
BUDGET_EXCEEDED = ErrorKind("budget_exceeded", 403, plain=True)
