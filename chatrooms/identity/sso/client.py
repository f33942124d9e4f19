"""The exchange with an OpenID provider: the authorization code flow, with state, a nonce and PKCE.

Authlib checks the ID token's signature, issuer, audience, nonce and times. Only operators give a provider's address,
so it may be on a private network, as a model's may.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.common.security import is_secure_transport
from authlib.integrations.django_client import DjangoOAuth2App, OAuth
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _
from joserfc.errors import JoseError
from requests import RequestException

from chatrooms.core.auth.encryption import unseal
from chatrooms.core.errors.identity import PROVIDER_UNAVAILABLE, SIGN_ON_FAILED
from chatrooms.core.json import UNSTORABLE
from chatrooms.identity.links import full_address
from chatrooms.identity.models import DISCOVERY_PATH, Provider
from chatrooms.identity.sso import causes

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5
_LONGEST_CLAIM = 255
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
# Authlib reads a provider's JSON without checking its shape, so a malformed answer raises the built-in errors.
_FAILURES = (RequestException, AuthlibBaseError, JoseError, ValueError, TypeError, KeyError, AttributeError)


@dataclass(frozen=True)
class Claims:
    """What the provider says of the person who signed in."""

    subject: str
    email: str
    is_email_verified: bool
    name: str
    username: str


def callback_address(request: HttpRequest, provider: Provider) -> str:
    """Each provider has its own, so that one's answer can never be taken for another's."""
    return full_address(request, reverse("identity:callback", args=[provider.short_name]))


def find_fault(provider: Provider) -> str | None:
    """Why the provider's description or keys cannot be read, if they cannot."""
    client, address = _client(provider), _description_address(provider)
    try:
        address = _discovered(client).server_metadata["jwks_uri"]
        client.fetch_jwk_set()["keys"]
    except _FAILURES as error:
        _log(provider, error)
        return causes.in_words(error, address)
    return None


def _description_address(provider: Provider) -> str:
    return provider.issuer.rstrip("/") + DISCOVERY_PATH


def begin(request: HttpRequest, provider: Provider, purpose: Mapping[str, str]) -> str:
    """The provider's address to send the browser to. `purpose` waits in the session until it comes back."""
    client, callback = _client(provider), callback_address(request, provider)
    with _asking(provider):
        attempt = _discovered(client).create_authorization_url(callback)
    client.save_authorize_data(request, redirect_uri=callback, purpose=purpose, issuer=provider.issuer, **attempt)
    return str(attempt["url"])


def finish(request: HttpRequest, provider: Provider) -> tuple[Claims, dict[str, str]]:
    """Who came back, and the purpose that this browser began with."""
    if request.GET.get("error") == "access_denied":
        raise SIGN_ON_FAILED(_("The sign-in was cancelled, or your company’s provider did not allow it."))
    client = _client(provider)
    attempt = client.framework.get_state_data(request.session, request.GET.get("state"))
    if attempt is None or attempt.get("issuer") != provider.issuer:
        raise SIGN_ON_FAILED(_("This sign-in was used already, is too old, or began in another browser. Start again."))
    with _asking(provider):
        _check_sender(_discovered(client).server_metadata, request.GET.get("iss"))
        token = client.authorize_access_token(request)
        if "id_token" not in token:
            # Authlib would pass on a `userinfo` that came in the answer unsigned.
            raise ValueError("The answer has no ID token.")
        return _claims(client, token), attempt["purpose"]


def _client(provider: Provider) -> DjangoOAuth2App:
    client: DjangoOAuth2App = OAuth().register(
        provider.id.hex,
        client_id=provider.client_id,
        client_secret=unseal(provider.sealed_client_secret),
        issuer=provider.issuer,
        server_metadata_url=_description_address(provider),
        client_kwargs={
            "scope": "openid email profile",
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )
    return client


def _discovered(client: DjangoOAuth2App) -> DjangoOAuth2App:
    metadata = client.load_server_metadata()
    for endpoint in _ENDPOINTS + (("userinfo_endpoint",) if metadata.get("userinfo_endpoint") else ()):
        if not is_secure_transport(metadata.get(endpoint) or ""):
            raise causes.Unacceptable(f"The provider's description gives no https address for {endpoint}.")
    methods = metadata.get("token_endpoint_auth_methods_supported") or []
    if "client_secret_post" in methods and "client_secret_basic" not in methods:
        client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
    return client


def _check_sender(metadata: Mapping[str, Any], named: str | None) -> None:
    """Before the code is sent anywhere, as RFC 9207 has it. Authlib does not read `iss`."""
    is_promised = metadata.get("authorization_response_iss_parameter_supported") is True
    if (named or is_promised) and named != metadata["issuer"]:
        raise ValueError("The answer's iss is not the provider's issuer.")


def _claims(client: DjangoOAuth2App, token: Mapping[str, Any]) -> Claims:
    said = token["userinfo"]
    if not (subject := _text(said, "sub")):
        raise ValueError("The ID token has no usable subject.")
    if "email" not in said:
        # Some providers keep the profile out of the ID token. The subject is enough without it.
        with suppress(*_FAILURES):
            said = client.userinfo(token=token)
    verified = said.get("email_verified")
    is_verified = verified is True or verified == "true"
    return Claims(subject, _text(said, "email"), is_verified, _text(said, "name"), _text(said, "preferred_username"))


def _text(claims: Mapping[str, Any], name: str) -> str:
    value = claims.get(name)
    return value if isinstance(value, str) and len(value) <= _LONGEST_CLAIM and not UNSTORABLE.search(value) else ""


@contextmanager
def _asking(provider: Provider) -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        _log(provider, error)
        if isinstance(error, RequestException):
            message = _("Your company’s sign-in provider cannot be reached. Try again in a moment.")
            raise PROVIDER_UNAVAILABLE(message) from None
        message = _("The answer from your company’s sign-in provider was not accepted. The operator’s log says why.")
        raise SIGN_ON_FAILED(message) from None


def _log(provider: Provider, error: BaseException) -> None:
    cause = f"{type(error).__name__}: {error}"[:300]
    logger.warning("A sign-in provider failed", extra={"fields": {"provider": provider.short_name, "cause": cause}})
