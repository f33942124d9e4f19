"""Standard Webhooks signatures, under one secret for each room."""

import secrets
from base64 import b64encode
from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.db.models import F
from django.utils import timezone
from standardwebhooks import Webhook

from chatrooms.core.auth.encryption import seal, unseal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import fetch_one
from commands.automation.models import SigningSecret

OVERLAP = timedelta(hours=24)
_ACTIVE = """
    SELECT sealed_secret, CASE WHEN previous_expires_at > now() THEN sealed_previous END
    FROM automation_signingsecret WHERE chatroom_id = %s"""


def _new_sealed_secret() -> str:
    return seal(f"whsec_{b64encode(secrets.token_bytes(32)).decode()}")


def get_signing_secret(access: RoomAccess) -> str:
    access.require_manager()
    return active_secrets(access.room_id)[0]


def rotate_signing_secret(access: RoomAccess) -> str:
    access.require_manager()
    SigningSecret.objects.filter(chatroom=access.room_id).update(
        sealed_previous=F("sealed_secret"),
        sealed_secret=_new_sealed_secret(),
        previous_expires_at=timezone.now() + OVERLAP,
    )
    return get_signing_secret(access)


def active_secrets(room_id: UUID) -> tuple[str, ...]:
    """The newest first. A room gets its first when one is needed."""
    while not (sealed := fetch_one(_ACTIVE, [room_id])):
        SigningSecret.objects.get_or_create(chatroom_id=room_id, defaults={"sealed_secret": _new_sealed_secret})
    return tuple(map(unseal, filter(None, sealed)))


def signature_headers(signing_secrets: Sequence[str], delivery_id: str, body: bytes) -> dict[str, str]:
    now = timezone.now()
    return {
        "webhook-id": delivery_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(secret).sign(delivery_id, now, body) for secret in signing_secrets),
    }
