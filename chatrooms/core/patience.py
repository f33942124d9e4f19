"""Lets a request that meets a long job wait for it outside its room's queue.

The request is refused as busy, which changes nothing, and names its obstacle. `fairness.past_obstacles` then waits for
that to go, holding no place, thread or connection, and makes the request again.
"""

from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Attempt:
    is_repeat: bool = False
    is_last: bool = False
    obstacle: str | None = None
    """A statement whose one value is true while the way is blocked."""
    has_written: bool = False


attempt: ContextVar[Attempt | None] = ContextVar("attempt", default=None)


def may_step_aside() -> bool:
    """Only what has written nothing can be made again. Other work waits where it is."""
    return bool((current := attempt.get()) and not current.has_written)


def step_aside(obstacle: str) -> None:
    """Call it just before refusing as busy."""
    if current := attempt.get():
        current.obstacle = obstacle


def has_stepped_aside() -> bool:
    return bool((current := attempt.get()) and current.obstacle and not current.has_written)


def will_be_repeated() -> bool:
    """If so, this attempt's refusal is not the request's outcome."""
    return bool((current := attempt.get()) and has_stepped_aside() and not current.is_last)


def next_piece() -> None:
    """For work in pieces. What the earlier ones wrote stays, and only this one would be made again."""
    if current := attempt.get():
        current.has_written = False


def note_write() -> None:
    if current := attempt.get():
        current.has_written = True
