"""Starting a write again when the room's schema changed while it waited for its locks."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from chatrooms.core.access import RoomAccess, room_access
from chatrooms.tables.writes.locks import busy

_ATTEMPTS = 20
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class StartAgain(Exception):
    """Nothing was written, and what was prepared for the write may be out of date."""


def restarts(
    service: Callable[Concatenate[RoomAccess, _Arguments], _Result],
) -> Callable[Concatenate[RoomAccess, _Arguments], _Result]:
    @wraps(service)
    def restarting(access: RoomAccess, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        for _ in range(_ATTEMPTS):
            try:
                return service(access, *args, **kwargs)
            except StartAgain:
                current = room_access(access.user_id, access.room_id)
                access = replace(current, read_only=access.read_only, via_api_key=access.via_api_key)
        raise busy()

    return restarting
