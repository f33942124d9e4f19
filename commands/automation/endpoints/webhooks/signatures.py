"""The signature that a webhook can require."""

import hmac
import secrets
from base64 import b64decode, b64encode
from collections.abc import Mapping
from functools import lru_cache

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from standardwebhooks import Webhook, WebhookVerificationError

from chatrooms.core.auth.encryption import seal, unseal
from chatrooms.core.errors.common import INVALID_SIGNATURE
from chatrooms.core.errors.endpoints import INVALID_ENDPOINT
from chatrooms.core.wording import Wording
from commands.automation.endpoints.models import Endpoint
from commands.automation.endpoints.schemas import SignatureSpec

_MISSING = Wording(gettext_noop("The header {header} is missing."))
_WRONG = Wording(gettext_noop("The signature does not match the body and the secret."))
_STALE = Wording(gettext_noop("The header webhook-timestamp must be within five minutes of now."))
_STANDARD_HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")

_unsealed = lru_cache(maxsize=1000)(unseal)


def set_signature(endpoint: Endpoint, spec: SignatureSpec | None) -> str | None:
    """Gives the secret if it had to make one."""
    before, made = endpoint.signature, None
    endpoint.signature = spec and spec.model_dump(exclude={"secret"})
    if spec is None:
        endpoint.sealed_secret = ""
        return None
    if spec.scheme == "hmac" and not spec.header:
        raise INVALID_ENDPOINT(_("Name the header that carries the signature."), path="signature.header")
    if spec.secret and spec.scheme == "standard" and not _is_standard_secret(spec.secret):
        raise INVALID_ENDPOINT(_("A Standard Webhooks secret is whsec_ and then Base64."), path="signature.secret")
    if not spec.secret and not (before and before["scheme"] == spec.scheme):
        is_standard = spec.scheme == "standard"
        made = f"whsec_{b64encode(secrets.token_bytes(32)).decode()}" if is_standard else secrets.token_hex(32)
    if secret := spec.secret or made:
        endpoint.sealed_secret = seal(secret)
    return made


def verify(endpoint: Endpoint, headers: Mapping[str, str], body: bytes) -> str | None:
    """Refuses a call that lacks the signature. Gives the id of a Standard Webhooks message."""
    if endpoint.signature is None:
        return None
    secret, is_standard = _unsealed(endpoint.sealed_secret), endpoint.signature["scheme"] == "standard"
    names = _STANDARD_HEADERS if is_standard else (endpoint.signature["header"],)
    given = {name: headers.get(name, "") for name in names}
    for name in (name for name, value in given.items() if not value):
        raise INVALID_SIGNATURE(_MISSING(header=name))
    if not is_standard:
        _verify_hmac(secret, endpoint.signature["algorithm"], given[names[0]], body)
        return None
    try:
        Webhook(secret).verify(body, given, json_parse=False)
    except WebhookVerificationError as error:
        raise INVALID_SIGNATURE(_WRONG() if "matching" in str(error) else _STALE()) from None
    return given["webhook-id"]


def _verify_hmac(secret: str, algorithm: str, header: str, body: bytes) -> None:
    """Senders write it in hexadecimal or in Base64, and some put the algorithm first, as in `sha256=…`."""
    digest = hmac.digest(secret.encode(), body, algorithm)
    given = header.strip().removeprefix(f"{algorithm}=").encode()
    if not (hmac.compare_digest(given.lower(), digest.hex().encode()) or hmac.compare_digest(given, b64encode(digest))):
        raise INVALID_SIGNATURE(_WRONG())


def _is_standard_secret(secret: str) -> bool:
    encoded = secret.removeprefix("whsec_").rstrip("=")
    try:
        return bool(b64decode(encoded + "=" * (-len(encoded) % 4), validate=True))
    except ValueError:
        return False
