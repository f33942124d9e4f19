"""Ties an approval to what its card showed."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from django.core.signing import BadSignature, Signer
from django.utils import timezone
from django.utils.crypto import salted_hmac

from chatrooms.core import json

# For this long, a run takes its card's moment as `$now`. After that, one that writes the time is shown again first.
MOMENT_LASTS = timedelta(minutes=5)

_SALT = "assistant card"


class Changed(Exception):
    """The card would no longer do what it showed."""


def digest(value: Any) -> str:
    """Keyed, so that nobody can test a guess at a hidden value against it."""
    return salted_hmac(_SALT, json.dumps(value), algorithm="sha256").hexdigest()[:24]


def this_moment() -> datetime:
    return timezone.now().replace(microsecond=0)


@dataclass(frozen=True)
class Fingerprint:
    moment: datetime
    changes: str
    inputs: str = ""

    def __str__(self) -> str:
        return Signer(salt=_SALT).sign(f"{int(self.moment.timestamp())}.{self.changes}.{self.inputs}")

    @classmethod
    def read(cls, text: str | None) -> Self:
        try:
            seconds, changes, inputs = Signer(salt=_SALT).unsign(text or "").split(".")
        except BadSignature:
            raise Changed from None
        return cls(datetime.fromtimestamp(int(seconds), UTC), changes, inputs)

    @property
    def now(self) -> datetime | None:
        return self.moment if timezone.now() - self.moment < MOMENT_LASTS else None

    def require(self, changes: Any) -> None:
        if digest(changes) != self.changes:
            raise Changed
