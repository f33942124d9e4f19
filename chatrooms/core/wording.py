"""Messages that are written before their reader is known: in compiled SQL, a run's error or a notification.

Such a message is stored as a code and parameters. The code is its gettext id, which is the English template.
The API answers in English, and a page translates the message as it shows it.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext

# Starts a packed message. Unicode sets this code point aside for a program's internal use.
MARK = "\ufdd0"


class Worded(str):
    """A message in English that remembers its template and parameters. Joining or slicing it gives a plain str."""

    template: str
    parameters: dict[str, str]

    def __str__(self) -> str:
        """Keeps the template through `str(error)`."""
        return self


@dataclass(frozen=True)
class Wording:
    """`Wording(gettext_noop("No record of {table} matches."))`. A parameter may itself be a `Worded`."""

    template: str

    def __call__(self, /, **values: object) -> Worded:
        parameters = {name: str(value) for name, value in values.items()}
        message = Worded(self.template.format(**parameters))
        message.template, message.parameters = self.template, parameters
        return message


def for_reader(message: str) -> str:
    """The message in the active language. Any other text, such as a command's own refusal, stays as it is."""
    if not isinstance(message, Worded):
        return message
    return gettext(message.template).format(**{name: for_reader(each) for name, each in message.parameters.items()})


def shortened(message: str, length: int) -> str:
    """Cut to a length. A message that fits can still be translated."""
    return message if len(message) <= length else message[:length]


def pack(message: str) -> str:
    """The text to store. Plain text is stored as it is, but for a leading mark, which is doubled."""
    if isinstance(message, Worded):
        return MARK + json.dumps(_to_json(message), ensure_ascii=False, sort_keys=True)
    return MARK + message if message.startswith(MARK) else message


def unpack(stored: str) -> str:
    """The inverse of `pack`."""
    if not stored.startswith(MARK):
        return stored
    return _from_json(json.loads(stored[1:])) if stored.startswith("[", 1) else stored[1:]


def pack_within(value: Any) -> Any:
    """Pack every string of a JSON value."""
    return _map_strings(value, pack)


def unpack_within(value: Any) -> Any:
    return _map_strings(value, unpack)


def _to_json(message: str) -> Any:
    if not isinstance(message, Worded):
        return message
    return [message.template, {name: _to_json(each) for name, each in message.parameters.items()}]


def _from_json(stored: Any) -> str:
    if isinstance(stored, str):
        return stored
    template, parameters = stored
    return Wording(template)(**{name: _from_json(each) for name, each in parameters.items()})


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _map_strings(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_map_strings(each, change) for each in value]
    return change(value) if isinstance(value, str) else value
