"""How a client becomes known: it registers (RFC 7591), or its id is the address of a document that describes it."""

import asyncio
import secrets
from datetime import timedelta
from urllib.parse import unquote, urlsplit

from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.auth.credentials import digest
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.automation import INVALID_CLIENT_METADATA, TOO_MANY_REGISTRATIONS
from chatrooms.core.schemas import parse
from chatrooms.core.storage.redis import count_within
from chatrooms.jobs.http.client import OutboundError, fetch_public
from commands.automation.oauth.addresses import destination_of, is_https
from commands.automation.oauth.models import GRANT_TYPES, SCOPES, Client
from commands.automation.oauth.schemas import ClientMetadata, RegisteredClient

REGISTRATIONS_AN_HOUR = 300
DOCUMENT_LASTS = timedelta(minutes=10)
LARGEST_DOCUMENT_BYTES = 16 * 2**10
DOCUMENT_SECONDS = 5


def register(metadata: ClientMetadata, network_address: str) -> RegisteredClient:
    """Anyone may, since a client can do nothing until a person allows it."""
    if count_within(f"oauth-registrations:{network_address}", 3600) > REGISTRATIONS_AN_HOUR:
        raise TOO_MANY_REGISTRATIONS(f"One address can register {REGISTRATIONS_AN_HOUR} clients an hour.")
    method = metadata.token_endpoint_auth_method or "client_secret_basic"
    secret = None if method == "none" else secrets.token_urlsafe(32)
    client = _save(secrets.token_urlsafe(18), metadata, secret)
    return RegisteredClient(
        client_id=client.id,
        client_id_issued_at=int(client.described_at.timestamp()),
        client_secret=secret,
        client_secret_expires_at=0 if secret else None,
        client_name=client.name,
        redirect_uris=client.redirect_uris,
        token_endpoint_auth_method=method,
        grant_types=GRANT_TYPES,
        response_types=["code"],
        scope=" ".join(SCOPES),
    )


def publisher_of(client_id: str) -> str | None:
    """The host of the client's document, if its id is the address of one."""
    if not is_https(client_id):
        return None
    address = urlsplit(client_id)
    has_plain_path = address.path.strip("/") and {".", ".."}.isdisjoint(unquote(address.path).split("/"))
    return address.netloc if has_plain_path else None


def read_document(client_id: str) -> None:
    """Bring a client that has a document up to date. Only the consent page asks, so no stranger can make us fetch."""
    recent = Client.objects.filter(id=client_id, described_at__gt=timezone.now() - DOCUMENT_LASTS)
    if not publisher_of(client_id) or recent.exists():
        return
    try:
        _save(client_id, _metadata_at(client_id))
    except (OutboundError, Refusal) as error:
        message = _("The app’s description at {address} cannot be used. {reason}")
        raise INVALID_CLIENT_METADATA(message.format(address=client_id, reason=error)) from None


def _metadata_at(address: str) -> ClientMetadata:
    fetched = asyncio.run(fetch_public(address, timeout=DOCUMENT_SECONDS, max_bytes=LARGEST_DOCUMENT_BYTES))
    if fetched.status != 200:
        raise INVALID_CLIENT_METADATA(_("It answered with the status {status}.").format(status=fetched.status))
    document = json.loads(fetched.body)
    metadata = parse(ClientMetadata, document)
    if document.get("client_id") != address:
        raise INVALID_CLIENT_METADATA(_("Its client_id is not its own address."))
    if metadata.token_endpoint_auth_method not in (None, "none"):
        raise INVALID_CLIENT_METADATA(_("Its token_endpoint_auth_method must be none."))
    return metadata


def _save(client_id: str, metadata: ClientMetadata, secret: str | None = None) -> Client:
    fields = {
        "name": metadata.client_name or destination_of(metadata.redirect_uris[0]),
        "redirect_uris": metadata.redirect_uris,
        "secret_digest": digest(secret) if secret else "",
        "described_at": timezone.now(),
    }
    return Client.objects.update_or_create(id=client_id, defaults=fields)[0]
