"""The bodies of RFC 6749, 7591, 8414 and 9728. Each lets a sender add fields, which are ignored."""

from typing import Literal

from pydantic import BaseModel, Field, field_validator

from commands.automation.oauth.addresses import may_redirect_to

AuthMethod = Literal["client_secret_basic", "client_secret_post", "none"]
LONGEST_NAME = 80


class ClientMetadata(BaseModel):
    redirect_uris: list[str] = Field(max_length=20, description="Only https, loopback and app addresses are kept.")
    client_name: str | None = None
    token_endpoint_auth_method: AuthMethod | None = None

    @field_validator("redirect_uris")
    @classmethod
    def _usable(cls, addresses: list[str]) -> list[str]:
        if usable := [address for address in addresses if may_redirect_to(address)]:
            return usable
        raise ValueError(
            "Give an https or loopback address, or one such as com.example.app:/back, with no credentials or fragment."
        )

    @field_validator("client_name")
    @classmethod
    def _plain(cls, name: str | None) -> str:
        """Without the invisible characters that could reorder the consent page's sentence."""
        return "".join(filter(str.isprintable, " ".join((name or "").split())))[:LONGEST_NAME].strip()


class RegisteredClient(BaseModel):
    client_id: str
    client_id_issued_at: int
    client_secret: str | None = None
    client_secret_expires_at: int | None = None
    client_name: str
    redirect_uris: list[str]
    token_endpoint_auth_method: AuthMethod
    grant_types: list[str]
    response_types: list[str]
    scope: str


class _FromClient(BaseModel):
    client_id: str | None = None
    client_secret: str | None = None


class OAuthTokenRequest(_FromClient):
    grant_type: Literal["authorization_code", "refresh_token"]
    code: str | None = None
    code_verifier: str | None = None
    redirect_uri: str | None = None
    refresh_token: str | None = None
    scope: str | None = None
    resource: str | None = None


class OAuthTokens(BaseModel):
    token_type: Literal["Bearer"]
    access_token: str
    expires_in: int
    refresh_token: str
    scope: str


class RevocationRequest(_FromClient):
    token: str


FORM_FIELDS = {*OAuthTokenRequest.model_fields, *RevocationRequest.model_fields}


class Revoked(BaseModel):
    """It has no fields."""


class OAuthError(BaseModel):
    error: str
    error_description: str = ""


class ResourceMetadata(BaseModel):
    resource: str
    authorization_servers: list[str]
    scopes_supported: list[str]
    bearer_methods_supported: list[str] = ["header"]
    resource_name: str = "Command Composer"


class ServerMetadata(BaseModel):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    registration_endpoint: str
    revocation_endpoint: str
    scopes_supported: list[str]
    grant_types_supported: list[str]
    token_endpoint_auth_methods_supported: list[str]
    revocation_endpoint_auth_methods_supported: list[str]
    response_types_supported: list[str] = ["code"]
    response_modes_supported: list[str] = ["query"]
    code_challenge_methods_supported: list[str] = ["S256"]
    client_id_metadata_document_supported: bool = True
    authorization_response_iss_parameter_supported: bool = True
