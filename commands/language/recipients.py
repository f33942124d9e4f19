"""Whom a step or a trigger notifies or mails: one entry or a list, each a user's id, an address or an expression."""

import re
from collections.abc import Sequence

from chatrooms.core.mail.addresses import is_address
from chatrooms.expressions import Schema, display, types

USER_ID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")

Recipients = str | list[str]


def entries(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def is_plain(entry: str) -> bool:
    """Whether it names one recipient outright, and is no expression."""
    return bool(USER_ID.fullmatch(entry)) or is_address(entry)


def fits(type: types.Type, *, by_mail: bool) -> bool:
    """Whether a value of this type names recipients. Only mail can go to text, which is an address."""
    one = type.item if isinstance(type, types.ListType) else type
    return one in (types.USER, types.UNKNOWN) or (by_mail and one == types.TEXT)


def shown(given: Recipients, schema: Schema) -> Recipients:
    """With current column names."""
    named = [entry if is_plain(entry) else display(entry, schema) for entry in entries(given)]
    return named[0] if isinstance(given, str) else named
