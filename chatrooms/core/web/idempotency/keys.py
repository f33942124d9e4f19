"""Reading a request's key, and telling a repeat from another request under that key."""

from hashlib import sha256
from typing import Any

from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors.common import INVALID_REQUEST

HEADER = "Idempotency-Key"
LONGEST_KEY = 255


def check_key(key: object) -> None:
    if key is not None and not (isinstance(key, str) and 0 < len(key) <= LONGEST_KEY and key.isprintable()):
        raise INVALID_REQUEST(f"An idempotency key is 1 to {LONGEST_KEY} printable characters.")


def key_of(request: HttpRequest) -> str | None:
    key = request.META.get("HTTP_IDEMPOTENCY_KEY") or None
    check_key(key)
    return key


def digest_of(request: HttpRequest, caller: Caller) -> str:
    """A digest of the request. It is keyed with a secret, since the body may contain a password.

    It includes the credential's limits, so a limited credential never gets the answer kept for a wider one.
    """
    limits: tuple[object, ...] = (caller.via_api_key, caller.read_only, caller.only_room_id)
    if caller.scopes or caller.command_ids:
        limits += (caller.scopes, caller.command_ids)
    asked = (request.method, request.get_full_path(), request.META.get("HTTP_IF_MATCH"), limits)
    digest = salted_hmac("idempotent request", repr(asked), algorithm="sha256")
    if request.content_type == "multipart/form-data":
        # The boundary between the parts differs each time that a form is sent.
        files = [(name, file.name, _hash_of(file)) for name, files in request.FILES.lists() for file in files]
        digest.update(repr((sorted(request.POST.lists()), files)).encode())
    else:
        digest.update(request.body)
    return digest.hexdigest()


def _hash_of(upload: Any) -> str:
    digest = sha256()
    for chunk in upload.chunks():
        digest.update(chunk)
    upload.seek(0)
    return digest.hexdigest()
