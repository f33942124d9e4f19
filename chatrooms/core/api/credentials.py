from datetime import datetime
from uuid import UUID

from pydantic import AwareDatetime, Field

from chatrooms.core.accounts import api_keys
from chatrooms.core.auth.credentials import KeyScope, issue_tokens, refresh_tokens
from chatrooms.core.auth.sign_in import check_password
from chatrooms.core.mail.addresses import LONGEST_ADDRESS
from chatrooms.core.schemas import Name
from chatrooms.core.web.paging import page_of
from chatrooms.core.web.rest import ApiView, Listing, Paging, PublicView, RoomView, Shape, operation
from chatrooms.core.web.signatures import issue_signature


class SignIn(Shape):
    username: str = Field(max_length=LONGEST_ADDRESS, description="Or the account's email address.")
    password: str = Field(max_length=1000)


class Refresh(Shape):
    refresh: str


class Tokens(Shape):
    access: str
    refresh: str


class TokenView(PublicView):
    checks_password = True

    @operation(Tokens, writes=False)
    def post(self, body: SignIn) -> dict[str, str]:
        """Sign in"""
        return issue_tokens(check_password(self.http_request, body.username, body.password))


class RefreshView(PublicView):
    @operation(Tokens, writes=False)
    def post(self, body: Refresh) -> dict[str, str]:
        """Trade a refresh token for new tokens"""
        return refresh_tokens(body.refresh)


class ApiKeyCreate(Shape):
    name: Name
    chatroom_id: UUID | None = None
    read_only: bool = False
    scopes: list[KeyScope] | None = Field(None, min_length=1, description="Without them, it has no such limit.")
    command_ids: list[UUID] | None = Field(None, min_length=1, max_length=1000, description="The only ones it may run.")
    expires_at: AwareDatetime | None = Field(None, lt=datetime.fromisoformat("9999-01-01T00:00Z"))


class ApiKeyOut(Shape):
    id: UUID
    name: str
    chatroom_id: UUID | None
    read_only: bool
    scopes: list[KeyScope] | None
    command_ids: list[UUID] | None
    expires_at: datetime | None
    created_at: datetime


class NewApiKey(ApiKeyOut):
    key: str


class _IssuesCredentials(ApiView):
    """A key must not be able to make a credential that outlives it or lacks its limits."""

    api_keys = False
    jwt_required_message = "Credential routes require JWT authentication"


class ApiKeysView(_IssuesCredentials):
    @operation(Listing[ApiKeyOut])
    def get(self, query: Paging) -> Listing[ApiKeyOut]:
        """List my API keys"""
        return page_of(api_keys.api_keys_of(self.user), query, ApiKeyOut.of)

    @operation(NewApiKey, status=201)
    def post(self, body: ApiKeyCreate) -> NewApiKey:
        """Create an API key, whose secret is shown only now"""
        key, secret = api_keys.create_api_key(self.user, **dict(body))
        return NewApiKey(**dict(ApiKeyOut.of(key)), key=secret)


class ApiKeyView(_IssuesCredentials):
    @operation()
    def delete(self, key_id: UUID) -> None:
        """Revoke an API key"""
        api_keys.revoke_api_key(self.user, key_id)


class SignatureRequest(Shape):
    client_id: str | None = Field(None, max_length=200)


class Signature(Shape):
    signature: str


class SignatureView(_IssuesCredentials, RoomView):
    @operation(Signature, writes=False)
    def post(self, body: SignatureRequest) -> Signature:
        """Get a signature for a WebSocket"""
        return Signature(signature=issue_signature(self.access, body.client_id or ""))
