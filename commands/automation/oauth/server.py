"""Authlib's authorization server, over our models."""

import secrets
from typing import Any, get_args
from uuid import UUID

from authlib.integrations.django_oauth2 import AuthorizationServer
from authlib.oauth2 import OAuth2Error, OAuth2Request, rfc7009, rfc7636, rfc9207
from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, InvalidGrantError, RefreshTokenGrant
from django.db.models import Q
from django.http import HttpRequest, QueryDict
from django.utils import timezone

from chatrooms.core.auth.credentials import digest, stamp_of
from chatrooms.core.json import UNSTORABLE
from chatrooms.core.models import User
from chatrooms.core.permissions import can_enter
from commands.automation.oauth import grants
from commands.automation.oauth.addresses import issuer_of, room_named_by
from commands.automation.oauth.models import Client, Grant, Token
from commands.automation.oauth.schemas import AuthMethod

AUTH_METHODS = list(get_args(AuthMethod))


class InvalidTargetError(OAuth2Error):
    error = "invalid_target"
    description = "'resource' must be the MCP address of one room, and the same in every request."


def _room_in(request: OAuth2Request) -> UUID | None:
    """The room that `resource` names (RFC 8707), which Authlib does not read."""
    given = request.payload.datalist.get("resource", [])
    room_ids = {room_named_by(request.framework_request, resource) for resource in given}
    if None in room_ids or len(room_ids) > 1:
        raise InvalidTargetError
    return next(iter(room_ids), None)


def _owner_of(grant: Grant, request: OAuth2Request) -> User:
    """Whoever gave the grant, if they could still give it."""
    if _room_in(request) not in (None, grant.chatroom_id):
        raise InvalidTargetError
    if not (grants.grants_of(grant.user).filter(id=grant.id).exists() and can_enter(grant.user_id, grant.chatroom_id)):
        raise InvalidGrantError("The grant has expired or was revoked.")
    return grant.user


class CodeGrant(AuthorizationCodeGrant):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS

    room_id: UUID
    allowed_scopes: list[str]
    """The scopes that the person left ticked."""

    def validate_authorization_request_payload(self, redirect_uri: str) -> None:
        super().validate_authorization_request_payload(redirect_uri)
        if (room_id := _room_in(self.request)) is None:
            raise InvalidTargetError
        self.room_id = room_id

    def save_authorization_code(self, code: str, request: OAuth2Request) -> None:
        Client.objects.filter(id=request.client.id).update(was_allowed=True)
        Grant.objects.create(
            client=request.client,
            user=request.user,
            chatroom_id=self.room_id,
            scopes=self.allowed_scopes,
            stamp=stamp_of(request.user),
            redirect_uri=self.redirect_uri or "",
            code_digest=digest(code),
            code_challenge=request.payload.data["code_challenge"],
            expires_at=timezone.now() + grants.CODE_LASTS,
        )

    def query_authorization_code(self, code: str, client: Client) -> Grant | None:
        return Grant.objects.select_for_update().filter(code_digest=digest(code), client=client).first()

    def authenticate_user(self, authorization_code: Grant) -> User:
        """A used code ends its grant only here, once PKCE has shown that more than the code has leaked."""
        grant = authorization_code
        if self.request.payload.redirect_uri not in (None, grant.redirect_uri):
            raise InvalidGrantError("Invalid 'redirect_uri' in request.")
        if grant.code_is_used:
            grants.revoke(Grant.objects.filter(id=grant.id))
        return _owner_of(grant, self.request)

    def delete_authorization_code(self, authorization_code: Grant) -> None:
        Grant.objects.filter(id=authorization_code.id).update(code_is_used=True)


class RequiredChallenge(rfc7636.CodeChallenge):
    """Authlib would also take `plain`, and would let a client that has a secret go without."""

    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]

    def is_code_challenge_required(self, request: OAuth2Request) -> bool:
        return True


class RotatingRefresh(RefreshTokenGrant):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS
    INCLUDE_NEW_REFRESH_TOKEN = True

    def authenticate_refresh_token(self, refresh_token: str) -> Token | None:
        return Token.objects.select_for_update().filter(refresh_digest=digest(refresh_token)).first()

    def authenticate_user(self, refresh_token: Token) -> User:
        # Two parties hold it, and there is no telling which is the client.
        if refresh_token.is_replaced:
            grants.revoke(Grant.objects.filter(id=refresh_token.grant_id))
        return _owner_of(refresh_token.grant, self.request)

    def revoke_old_credential(self, refresh_token: Token) -> None:
        Token.objects.filter(id=refresh_token.id).update(is_replaced=True)


class Revocation(rfc7009.RevocationEndpoint):
    """Either kind of token ends its whole grant."""

    def query_token(self, token_string: str, token_type_hint: str) -> Token | None:
        sought = digest(token_string)
        return Token.objects.filter(Q(access_digest=sought) | Q(refresh_digest=sought)).first()

    def revoke_token(self, token: Token, request: OAuth2Request) -> None:
        grants.revoke(Grant.objects.filter(id=token.grant_id))


class Issuer(rfc9207.IssuerParameter):
    def __init__(self, issuer: str) -> None:
        self.issuer = issuer

    def get_issuer(self) -> str:
        return self.issuer


def _new_tokens(scope: str, request: OAuth2Request, **_unused: Any) -> dict[str, Any]:
    return {
        "token_type": "Bearer",
        "access_token": grants.ACCESS_PREFIX + secrets.token_urlsafe(32),
        "expires_in": int(grants.ACCESS_LASTS.total_seconds()),
        "refresh_token": grants.REFRESH_PREFIX + secrets.token_urlsafe(32),
        "scope": request.client.get_allowed_scope(scope),
    }


def given_in(parameters: QueryDict) -> QueryDict:
    """RFC 6749 has a parameter with no value count as left out. So does a scope that names nothing."""
    given = QueryDict(mutable=True)
    for name, values in parameters.lists():
        if kept := [value for value in values if (value.strip() if name == "scope" else value)]:
            given.setlist(name, kept)
    return given


class Server(AuthorizationServer):
    """One for each request. Tokens must be asked for in a transaction, which holds the code or the refresh token."""

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(Client, Token)
        self.register_token_generator("default", _new_tokens)
        self.register_grant(CodeGrant, [RequiredChallenge()])
        self.register_grant(RotatingRefresh)
        self.register_endpoint(Revocation)
        self.register_extension(Issuer(issuer_of(request)))

    def query_client(self, client_id: str) -> Client | None:
        return None if UNSTORABLE.search(client_id) else Client.objects.filter(id=client_id).first()

    def save_token(self, token: dict[str, Any], request: OAuth2Request) -> None:
        grant = request.authorization_code or request.refresh_token.grant
        Token.objects.create(
            grant=grant,
            access_digest=digest(token["access_token"]),
            refresh_digest=digest(token["refresh_token"]),
            scopes=token["scope"].split(),
        )
        Grant.objects.filter(id=grant.id).update(expires_at=timezone.now() + grants.IDLE_GRANT_LASTS)
