"""Periodic work that one of the workers does each period. A sweep must be safe to repeat."""

from dataclasses import dataclass

from chatrooms.core.storage.redis import async_redis
from chatrooms.jobs.queue import JobFunction, dotted_name


@dataclass(frozen=True)
class Sweep:
    seconds: float
    function: JobFunction

    async def claim(self) -> bool:
        """Whether this worker is the one to run it in this period."""
        key = f"sweep:{dotted_name(self.function)}"
        return bool(await async_redis().set(key, 1, nx=True, px=int(self.seconds * 1000)))


registered: list[Sweep] = []


def every(seconds: float, function: JobFunction) -> None:
    registered.append(Sweep(seconds, function))
