"""A query as it travels in a page's addresses. Whoever follows one runs it with their own rights."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from django.core import signing
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors.common import INVALID_REQUEST

_SALT = "a shown result"


@dataclass(frozen=True)
class Asked:
    query: Mapping[str, Any]
    title: str = ""
    inputs: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> "Asked":
        try:
            return cls(*json.loads(signing.Signer(salt=_SALT).unsign_object(given.get("result", ""))))
        except signing.BadSignature:
            raise INVALID_REQUEST(_("This page has expired. Reload it and try again.")) from None

    @property
    def token(self) -> str:
        """Signed, so that nobody else's data is ever decompressed."""
        text = json.dumps_text([self.query, self.title, self.inputs])
        return signing.Signer(salt=_SALT).sign_object(text, compress=True)


def digest_of(shown: object) -> str:
    """Stands for what a page shows, so that the page can be told that it is out of date."""
    return sha256(json.dumps(shown)).hexdigest()[:16]
