"""Cursors that hold run numbers. They are encrypted, since gaps in those numbers tell of runs that are hidden."""

import json
from functools import cache
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

from chatrooms.core.errors.common import INVALID_REQUEST


@cache
def _cipher() -> AESSIV:
    return AESSIV(salted_hmac("cursors", "", algorithm="sha512").digest())


def seal_cursor(listing: str, place: object) -> str:
    """One place always gives the same text, because an open page redraws whatever differs."""
    return urlsafe_base64_encode(_cipher().encrypt(json.dumps(place).encode(), [listing.encode()]))


def unseal_cursor(listing: str, cursor: str) -> Any:
    try:
        return json.loads(_cipher().decrypt(urlsafe_base64_decode(cursor), [listing.encode()]))
    except (InvalidTag, ValueError):
        raise INVALID_REQUEST("cursor: not one that this list gave.") from None
