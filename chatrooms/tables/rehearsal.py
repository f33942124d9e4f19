"""Says whether this thread is only rehearsing a change. `changes/stand_ins.py` starts a rehearsal."""

import secrets
from collections import OrderedDict
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID


@dataclass
class Rehearsal:
    room_id: UUID
    schema: str
    """Where the real tables are."""
    is_blind: bool = False
    """It may not depend on any record."""
    with_records: bool = False
    lock_salt: int = field(default_factory=lambda: secrets.randbits(63))
    """Makes its table locks its own, so that it neither waits for a writer nor holds one up."""
    snapshots: OrderedDict[UUID, Any] = field(default_factory=OrderedDict)
    """Its snapshots name tables without their schema, so they stay out of the process's cache."""
    real: Any = None
    """The snapshot that the real tables match."""


rehearsal: ContextVar[Rehearsal | None] = ContextVar("rehearsal", default=None)
