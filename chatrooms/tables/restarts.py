"""Starting a write again when the room's schema changed while it waited for its locks."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.tables import limits
from chatrooms.tables.locks import busy

_LONGEST_PAUSE_SECONDS = 0.25
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class StartAgain(Exception):
    """Nothing was written, and what was prepared for the write may be out of date."""


def restarts(
    service: Callable[Concatenate[RoomAccess, _Arguments], _Result],
) -> Callable[Concatenate[RoomAccess, _Arguments], _Result]:
    @wraps(service)
    def restarting(access: RoomAccess, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        started = time.monotonic()
        while (waited := time.monotonic() - started) < limits.LOCK_WAIT_SECONDS:
            try:
                return service(access, *args, **kwargs)
            except StartAgain:
                time.sleep(min(waited / 10, _LONGEST_PAUSE_SECONDS))
                access = room_access(access.user_id, access.room_id).limited_like(access)
        raise busy()

    return restarting
