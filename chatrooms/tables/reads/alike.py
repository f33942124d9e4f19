"""Lets people who would be shown the same thing share the work, while their open pages are brought up to date together.

Two people are alike if they have the same rights and the room's rules give them the same answers. Even then, nothing is
shared whose SQL named the person, as a rule of `$user` does. Outside a round, `shared` only computes.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from django.db import connection

from chatrooms.core import patience
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.permissions import managed_ids
from chatrooms.tables.schema.loading import load_snapshot
from chatrooms.tables.schema.snapshot import Snapshot

_T = TypeVar("_T")


@dataclass
class Look:
    """One person's part in a round."""

    access: RoomAccess
    snapshot: Snapshot
    truths: Mapping[str, bool | None]
    """The answers of the rules to this person, which hold throughout the look."""
    language: str
    found: dict[Hashable, Any]
    """What anyone has worked out in this round."""
    own: dict[Hashable, Any]
    """What this page keeps from one round to the next, for as long as only records change."""
    times_named: int = field(default=0, init=False)

    @cached_property
    def outlook(self) -> Hashable:
        """Equal for people who are alike."""
        access, snapshot = self.access, self.snapshot
        rights = (
            access.is_manager,
            access.read_only,
            access.viewer_id and access.user_id,
            managed_ids(access, snapshot),
        )
        return snapshot.version, access.time_zone, self.language, rights, *self.truths.items()


current: ContextVar[Look | None] = ContextVar("look", default=None)


@contextmanager
def taking(look: Look) -> Iterator[None]:
    token = current.set(look)
    try:
        yield
    finally:
        current.reset(token)


def shared(key: Hashable, compute: Callable[[], _T], *, by_anyone: bool = False) -> _T:
    """`compute` runs once for all who are alike and give this key. Nobody may change its value.

    The key must hold whatever else it depends on, including any test of the person's id that is made in Python.
    `by_anyone` is for the rows of a statement whose SQL is the key, which are the same whoever runs it.
    """
    if (look := current.get()) is None:
        return compute()
    key = (look.snapshot.version if by_anyone else look.outlook, key)
    if key in look.found:
        found: _T = look.found[key]
        return found
    times_named = look.times_named
    with connection.execute_wrapper(_noting):
        value = compute()
    is_sound = look.times_named == times_named and not patience.has_stepped_aside()
    # Under a later structure, the person may have had other rights than their outlook says.
    if is_sound and load_snapshot(look.access.room_id).version == look.snapshot.version:
        look.found[key] = value
    return value


def kept(name: str, compute: Callable[[], _T], version: object = None) -> _T:
    """A value of the person's own that no write to a record changes. Use it outside `shared`."""
    if (look := current.get()) is None:
        return compute()
    version = (look.outlook, version)
    if name not in look.own or look.own[name][0] != version:
        look.own[name] = (version, compute())
    value: _T = look.own[name][1]
    return value


def note_personal() -> None:
    """What is being computed is shared with nobody."""
    if look := current.get():
        look.times_named += 1


def note_sql(*texts: str) -> None:
    """For a statement whose result may come from a cache. Those that are run are noted anyway."""
    if look := current.get():
        spellings = (str(look.access.user_id), look.access.user_id.hex)
        look.times_named += any(each in text for text in texts for each in spellings)


def _noting(execute: Callable[..., Any], sql: str, parameters: object, many: bool, context: object) -> Any:
    note_sql(sql, repr(parameters))
    return execute(sql, parameters, many, context)
