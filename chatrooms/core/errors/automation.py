from chatrooms.core.errors import ErrorKind

INVALID_AUTOMATION = ErrorKind("invalid_automation", 422)
TOO_MANY = ErrorKind("too_many", 422)
NOT_FAILED = ErrorKind("delivery_not_failed", 409)
NOT_PENDING = ErrorKind("delivery_not_pending", 409)
UNRESTORABLE_SECRET = ErrorKind("unrestorable_callback_secret", 400)
INVALID_CLIENT_METADATA = ErrorKind("invalid_client_metadata", 400)
INVALID_AUTHORIZATION = ErrorKind("invalid_authorization_request", 400)
TOO_MANY_REGISTRATIONS = ErrorKind("too_many_registrations", 429, retry_after=3600)
