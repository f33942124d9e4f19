"""Messages that are written before their reader is known: in compiled SQL, a run's error or a notification.

Such a message is stored as a code and parameters. The code is its gettext id, which is the English template.
The API answers in English, and a page translates the message as it shows it.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext

from chatrooms.core.places import place_in_words

# Starts a packed message. Unicode sets this code point aside for a program's internal use.
MARK = "\ufdd0"
_FOR_PEOPLE: dict[str, Callable[..., str]] = {}


class Worded(str):
    """A message that remembers its template and parameters. Joining or slicing it gives a plain str."""

    template: str
    parameters: dict[str, str]

    def __str__(self) -> str:
        """Keeps the template through `str(error)`."""
        return self

    def format(self, /, *_positional: object, **values: object) -> "Worded":
        return _worded(str.__str__(self), self.template, values)


def _worded(text: str, template: str, values: dict[str, object]) -> Worded:
    parameters = {name: str(value) for name, value in values.items()}
    message = Worded(text.format(**parameters) if parameters else text)
    message.template, message.parameters = template, parameters
    return message


def lasting(template: str) -> Worded:
    """`gettext` for a message that may also be stored for other readers. Import it as `_`, and use only named holes."""
    return _worded(gettext(template), template, {})


@dataclass(frozen=True)
class Wording:
    """`Wording(gettext_noop("No record of {table} matches."))`. A parameter may itself be a `Worded`.

    A parameter named `path` is a path into a request. A page shows it in words, or shows the parameter `place`.
    """

    template: str

    def __call__(self, /, **values: object) -> Worded:
        return _worded(self.template, self.template, values)

    def for_people(self, say: Callable[..., str]) -> "Wording":
        """For a template that programs rely on: pages show what `say` makes of the parameters instead."""
        _FOR_PEOPLE[self.template] = say
        return self


def for_reader(message: str) -> str:
    """The message in the active language. Any other text, such as a command's own refusal, stays as it is."""
    if not isinstance(message, Worded):
        return message
    values = {name: for_reader(each) for name, each in message.parameters.items()}
    if "path" in values:
        values["path"] = place_of(message)
    if say := _FOR_PEOPLE.get(message.template):
        return say(**values)
    return gettext(message.template).format(**values) if values else gettext(message.template)


def place_of(message: str) -> str:
    """What `for_reader` calls the place that the message is about, if it names one."""
    values = message.parameters if isinstance(message, Worded) else {}
    return values.get("place") or place_in_words(values.get("path", ""))


_AT_PATH = Wording("{path}: {message}").for_people(
    lambda path, message: gettext("{place}: {message}").format(place=path, message=message)
)
_BOTH = Wording("{first}{between}{second}").for_people(lambda first, between, second: first + between + second)


def at_path(path: str, message: str) -> str:
    return _AT_PATH(path=path, message=message) if path else message


def joined(messages: Iterable[str], between: str = " ") -> str:
    """A few messages as one, in which each can still be translated."""
    first, *rest = messages
    return _BOTH(first=first, between=between, second=joined(rest, between)) if rest else first


def shortened(message: str, length: int) -> str:
    """Cut to a length. A message that fits can still be translated."""
    return message if len(message) <= length else message[:length]


def pack(message: str) -> str:
    """The text to store. Plain text is stored as it is, but for a leading mark, which is doubled."""
    if isinstance(message, Worded):
        return MARK + json.dumps(to_json(message), ensure_ascii=False, sort_keys=True)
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


def to_json(message: str) -> Any:
    """What `pack` writes after the mark."""
    if not isinstance(message, Worded):
        return message
    return [message.template, {name: to_json(each) for name, each in message.parameters.items()}]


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
