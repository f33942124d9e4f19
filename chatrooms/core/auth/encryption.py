"""Secrets at rest, under a key derived from the installation's secret key."""

import base64
from functools import cache

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


@cache
def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("secrets at rest", "", algorithm="sha256").digest()))


def seal(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode()


def unseal(sealed: str) -> str:
    return _cipher().decrypt(sealed).decode()
