"""An endpoint's address, and whether it may run now."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings
from django.db.models import F
from django.http import HttpRequest
from django.utils.translation import gettext_noop

from chatrooms.core.auth.credentials import digest
from chatrooms.core.auth.encryption import seal, unseal
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.errors.endpoints import ENDPOINT_GONE, ENDPOINT_PAUSED, ENDPOINT_STOPPED
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.wording import Wording
from chatrooms.tables.restarts import StartAgain
from commands.automation.endpoints.models import Endpoint
from commands.automation.endpoints.schemas import State
from commands.automation.endpoints.terms import terms_of
from commands.execution.loading import Runnable, load_command
from commands.permissions import can_edit

_GONE = Wording(gettext_noop("This address has been revoked."))
_STOPPED = Wording(gettext_noop("Its publisher may no longer run this command."))
_PAUSED = Wording(gettext_noop("This address is paused until its publisher confirms a change to the command."))
_MOST_KEPT = 1000

_kept: dict[tuple[UUID, str, str], tuple[Endpoint, UUID]] = {}


@dataclass(frozen=True)
class Opened:
    endpoint: Endpoint
    version: UUID
    """The room's schema version when the endpoint was read."""
    access: RoomAccess | None
    """The publisher's access, or None if they can no longer enter the room."""

    def ready(self) -> tuple[RoomAccess, Runnable]:
        """Refuses unless the endpoint is live."""
        runnable = self.access and _runnable(self.access, self.endpoint)
        if not (self.access and runnable):
            raise ENDPOINT_STOPPED(_STOPPED())
        if terms_of(runnable).fingerprint != self.endpoint.agreed:
            raise ENDPOINT_PAUSED(_PAUSED())
        return self.access, runnable

    def again(self, access: RoomAccess) -> "Opened":
        """Itself, unless the room's schema has moved on."""
        if access.schema_version == self.version:
            return self
        opened = open_by_id(self.endpoint.id)
        if opened.access and opened.access.schema_version != opened.version:
            raise StartAgain
        return opened


def give_address(endpoint: Endpoint) -> None:
    token = secrets.token_urlsafe(24)
    endpoint.token_digest, endpoint.sealed_token = digest(token), seal(token)


def origin_of(request: HttpRequest) -> str:
    return settings.COMPOSER_PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


def path_of(endpoint: Endpoint) -> str:
    """It names the room, so that its requests wait in that room's queues."""
    return f"/{endpoint.kind}s/{endpoint.chatroom_id}/{unseal(endpoint.sealed_token)}"


def open_address(room_id: UUID, kind: str, token: str) -> Opened:
    """An address that was used before costs only the check of its publisher's access."""
    key = (room_id, kind, token)
    if kept := _kept.get(key):
        access = publishers_access(kept[0])
        if access and access.schema_version == kept[1]:
            return Opened(*kept, access)
    opened = _open(chatroom=room_id, kind=kind, token_digest=digest(token))
    if len(_kept) >= _MOST_KEPT:
        _kept.clear()
    _kept[key] = opened.endpoint, opened.version
    return opened


def open_by_id(endpoint_id: UUID) -> Opened:
    return _open(id=endpoint_id)


def state_of(endpoint: Endpoint, publisher: RoomAccess | None) -> State:
    if endpoint.revoked_at:
        return "revoked"
    runnable = publisher and _runnable(publisher, endpoint)
    if not runnable:
        return "stopped"
    return "live" if terms_of(runnable).fingerprint == endpoint.agreed else "paused"


def publishers_access(endpoint: Endpoint) -> RoomAccess | None:
    with suppress(Refusal):
        return room_access(endpoint.publisher_id, endpoint.chatroom_id)
    return None


def _open(**identity: object) -> Opened:
    facts = {
        "version": F("chatroom__schema_version"),
        "room_deleted_at": F("chatroom__deleted_at"),
        "command_deleted_at": F("command__deleted_at"),
    }
    endpoint = Endpoint.objects.filter(**identity).annotate(**facts).defer("sample").first()
    if endpoint is None:
        raise NOT_FOUND("There is nothing at this address.")
    version, *deleted = (vars(endpoint)[name] for name in facts)
    if endpoint.revoked_at or any(deleted):
        raise ENDPOINT_GONE(_GONE())
    return Opened(endpoint, version, publishers_access(endpoint))


def _runnable(publisher: RoomAccess, endpoint: Endpoint) -> Runnable | None:
    try:
        runnable = load_command(publisher, endpoint.command_id)
    except Refusal as refusal:
        if refusal.kind != NOT_FOUND:
            raise
        return None
    return runnable if can_edit(publisher, runnable.snapshot, runnable.command) else None
