"""The PostgreSQL, Valkey and child processes that `up` runs on one machine. Nothing here needs Django."""


class LocalError(Exception):
    """A failure that the operator can mend, told in one line."""
