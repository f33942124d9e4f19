"""What a caller asks of the write path."""

import json
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from typing import Any, Literal
from uuid import UUID

from chatrooms.core.json import dumps_text
from chatrooms.core.web.idempotency.keys import check_key
from chatrooms.tables.writes.key_order import KeyOrder

Event = Literal["succeeded", "failed", "approval_requested", "approved", "rejected"]


@dataclass(frozen=True)
class Hook:
    """Queues a message for `handler` in the transaction where the run reaches `on`."""

    on: Event
    handler: str
    payload: Mapping[str, Any]


@dataclass(frozen=True)
class Replay:
    """Marks a request as that of a waiting run, now approved."""

    run_id: UUID
    requested_at: datetime
    fingerprint: str
    request_digest: str | None


@dataclass(frozen=True)
class Witness:
    """Ties a real run to the dry run that a person saw."""

    now: datetime | None
    """What `$now` is, if not the present moment."""
    see: Callable[[str], None]
    """Is given a digest of the run's changes before they are kept. If it raises, nothing is."""


@dataclass(frozen=True)
class WriteRequest:
    kind: str = "command"
    title: str = ""
    command_id: UUID | None = None
    revision: int | None = None
    inputs: Mapping[str, Any] = field(default_factory=dict)
    asked: Mapping[str, Any] | None = None
    """What the caller sent, where `inputs` has what was looked up from it. A repeat is told by this."""
    output_order: KeyOrder | None = None
    idempotency_key: str | None = None
    source: str = "api"
    depth: int = 0
    hooks: tuple[Hook, ...] = ()
    dry_run: bool = False
    replay: Replay | None = None
    witness: Witness | None = None

    def __post_init__(self) -> None:
        check_key(self.idempotency_key)

    @property
    def digest(self) -> str | None:
        """Tells a repeat from another request under the same key."""
        if self.replay:
            return self.replay.request_digest
        if self.idempotency_key is None:
            return None
        asked = json.dumps([self.kind, self.command_id, self.asked or self.inputs], sort_keys=True, default=str)
        return sha256(asked.encode()).hexdigest()[:32]

    def new_run_id(self) -> UUID:
        return self.replay.run_id if self.replay else _time_ordered_uuid()

    def as_call(self, room_id: UUID, user_id: UUID, run_id: UUID, table_ids: tuple[str, ...], **context: Any) -> str:
        """The JSON that the database's side of the write path takes: mostly a `Run` row."""
        return dumps_text(
            {
                "id": run_id,
                "room_id": room_id,
                "user_id": user_id,
                "kind": self.kind,
                "title": self.title,
                "command_id": self.command_id,
                "revision": self.revision,
                "source": self.source,
                "depth": self.depth,
                "table_ids": table_ids,
                "inputs": self.inputs,
                "output_order": self.output_order,
                "idempotency_key": None if self.dry_run else self.idempotency_key,
                "request_digest": self.digest,
                "requested_at": self.replay.requested_at if self.replay else self.witness and self.witness.now,
                **context,
            }
        )


def _time_ordered_uuid() -> UUID:
    """Version 7, so that new runs land together in the index."""
    bits = (time.time_ns() // 1_000_000) << 80 | int.from_bytes(os.urandom(10))
    return UUID(int=bits & ~(0xF << 76 | 0x3 << 62) | 0x7 << 76 | 0x2 << 62)
