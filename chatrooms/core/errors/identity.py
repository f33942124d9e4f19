from chatrooms.core.errors import ErrorKind

PASSWORDS_OFF = ErrorKind("passwords_off", 403)
OTHER_PERSONS_LINK = ErrorKind("other_persons_link", 409)
DEAD_LINK = ErrorKind("dead_link", 410)
SIGN_ON_FAILED = ErrorKind("sign_on_failed", 400)
PROVIDER_UNAVAILABLE = ErrorKind("provider_unavailable", 502)
