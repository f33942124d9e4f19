"""Secrets are stored only as digests. The methods are those that Authlib calls."""

from secrets import compare_digest

from authlib.oauth2.rfc6749 import AuthorizationCodeMixin, ClientMixin, TokenMixin
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from chatrooms.core.auth.credentials import KeyScope, digest
from chatrooms.core.models import Chatroom, Entity, User
from commands.automation.oauth.addresses import is_same_redirect

SCOPES: tuple[KeyScope, ...] = ("run", "read")
GRANT_TYPES = ["authorization_code", "refresh_token"]


class Client(ClientMixin, models.Model):
    """A program that registered itself, or whose id is the address of a document that describes it."""

    id = models.TextField(primary_key=True)
    name = models.TextField()
    redirect_uris = ArrayField(models.TextField())
    secret_digest = models.CharField(max_length=64, blank=True)
    described_at = models.DateTimeField(default=timezone.now)
    was_allowed = models.BooleanField(default=False)

    def get_client_id(self) -> str:
        return self.id

    def get_default_redirect_uri(self) -> str | None:
        return self.redirect_uris[0] if len(self.redirect_uris) == 1 else None

    def get_allowed_scope(self, scope: str | None) -> str | None:
        """Clients add scopes of their own, such as offline_access, and those are left out."""
        return " ".join(each for each in SCOPES if not scope or each in scope.split()) or None

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return any(is_same_redirect(registered, redirect_uri) for registered in self.redirect_uris)

    def check_client_secret(self, client_secret: str) -> bool:
        return compare_digest(self.secret_digest, digest(client_secret))

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return (method == "none") != bool(self.secret_digest)

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in GRANT_TYPES


class Grant(AuthorizationCodeMixin, Entity):
    """One consent: a person lets a client act as them in one room. It starts as a code, which is traded for tokens."""

    client = models.ForeignKey(Client, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+")
    scopes = ArrayField(models.TextField())
    stamp = models.CharField(max_length=64)
    """Of the person's password and salt, so that whatever signs them out everywhere ends this too."""
    redirect_uri = models.TextField()
    code_digest = models.CharField(max_length=64, unique=True)
    code_challenge = models.TextField()
    code_is_used = models.BooleanField(default=False)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)

    code_challenge_method = "S256"

    def get_redirect_uri(self) -> str | None:
        """OAuth 2.1 lets a client leave it out when it trades the code, so `CodeGrant` compares it."""
        return None

    def get_scope(self) -> str:
        return " ".join(self.scopes)


class Token(TokenMixin, Entity):
    """An access token with its refresh token. A replaced one is kept, so that using it again is noticed."""

    grant = models.ForeignKey(Grant, models.CASCADE, related_name="+")
    access_digest = models.CharField(max_length=64, unique=True)
    refresh_digest = models.CharField(max_length=64, unique=True)
    scopes = ArrayField(models.TextField())
    is_replaced = models.BooleanField(default=False)

    def check_client(self, client: Client) -> bool:
        return self.grant.client_id == client.id

    def get_scope(self) -> str:
        """What a refresh may ask for, however narrow this access token is."""
        return self.grant.get_scope()
