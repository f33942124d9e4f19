"""What people have allowed, and who an access token stands for."""

from datetime import timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.auth.credentials import INVALID_TOKEN, Caller, digest, stamp_of
from chatrooms.core.errors.common import NOT_FOUND, UNAUTHENTICATED
from chatrooms.core.models import User
from commands.automation.oauth.models import SCOPES, Client, Grant, Token

ACCESS_PREFIX = "cca_"
REFRESH_PREFIX = "ccr_"
CODE_LASTS = timedelta(minutes=5)
ACCESS_LASTS = timedelta(hours=1)
IDLE_GRANT_LASTS = timedelta(days=30)
UNUSED_CLIENT_LASTS = timedelta(days=7)


def live_grants() -> QuerySet[Grant]:
    return Grant.objects.filter(revoked_at=None, expires_at__gt=timezone.now())


def grants_of(user: User) -> QuerySet[Grant]:
    return live_grants().filter(user=user, stamp=stamp_of(user), chatroom__deleted_at=None)


def revoke(grants: QuerySet[Grant]) -> int:
    return grants.filter(revoked_at=None).update(revoked_at=timezone.now())


def revoke_grant(user: User, grant_id: UUID) -> None:
    if not revoke(grants_of(user).filter(id=grant_id)):
        raise NOT_FOUND(_("That app is no longer connected."))


def caller_of(access_token: str, room_id: UUID) -> Caller:
    """Read on every request, so that a revoked grant stops at once. A token for another room is no token here."""
    tokens = Token.objects.filter(
        access_digest=digest(access_token),
        created_at__gt=timezone.now() - ACCESS_LASTS,
        grant__revoked_at=None,
        grant__chatroom=room_id,
    )
    for user_id, stamp, scopes in tokens.values_list("grant__user", "grant__stamp", "scopes"):
        held = tuple(scope for scope in SCOPES if scope in scopes)
        return Caller(user_id, via_api_key=True, only_room_id=room_id, scopes=held, stamp=stamp)
    raise UNAUTHENTICATED(INVALID_TOKEN)


def forget_ended() -> None:
    """A client that someone has allowed is kept, because it will come back with the same id."""
    now = timezone.now()
    Token.objects.filter(created_at__lt=now - IDLE_GRANT_LASTS).delete()
    Grant.objects.filter(Q(expires_at__lt=now - ACCESS_LASTS) | Q(revoked_at__lt=now - ACCESS_LASTS)).delete()
    Client.objects.filter(was_allowed=False, described_at__lt=now - UNUSED_CLIENT_LASTS).delete()
