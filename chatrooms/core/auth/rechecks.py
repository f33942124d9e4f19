"""A socket, stream or long poll can outlast the credential and the rights that it was opened with."""

import time
from collections.abc import Callable

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.storage.database import in_database

TRUSTED_SECONDS = 2


class Recheck:
    """`check_rights` must pass the caller to `room_access` or `Caller.load_user`, which check the account."""

    def __init__(self, caller: Caller, check_rights: Callable[[Caller], object]) -> None:
        self.caller = caller
        self.check_rights = check_rights
        self._checked_at = time.monotonic()

    def now(self) -> None:
        self.caller.check_credential()
        self.check_rights(self.caller)
        self._checked_at = time.monotonic()

    async def before_sending(self) -> None:
        """Checks only once in a while, since a stream can carry hundreds of frames a second."""
        if time.monotonic() - self._checked_at > TRUSTED_SECONDS:
            await in_database(self.now)
