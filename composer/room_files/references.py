"""References, which stand in a room file where a room has ids: `<user:ada>`, `<column:Orders/Note/2>`."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from django.utils.translation import gettext as _

from chatrooms.core.access import RoomAccess
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.models import User
from chatrooms.tables.snapshot import room_snapshot
from commands.automation.api_tools import list_api_tools
from commands.catalog import visible_commands
from composer.room_files.shapes import by_place

_ID = re.compile(r"col_[0-9a-f]{16}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_REFERENCE = re.compile(r"<(user|table|column|command|api_tool):([^<>]+)>")
_ESCAPES = str.maketrans({"%": "%25", "<": "%3C", ">": "%3E", "/": "%2F"})


def joined(*names: object) -> str:
    return "/".join(str(name).translate(_ESCAPES) for name in names)


def reference(kind: str, *names: object) -> str:
    return f"<{kind}:{joined(*names)}>"


def unknown(text: str) -> Refusal:
    return INVALID_REQUEST(_("It needs {reference}, which this room does not have.").format(reference=text))


class Directory:
    """What the caller can name in a room at one moment."""

    def __init__(self, access: RoomAccess) -> None:
        self.access = access

    @cached_property
    def references(self) -> dict[str, str]:
        """By id."""
        users = User.objects.filter(company=self.access.company_id).values_list("id", "username")
        found = {str(user_id): reference("user", username) for user_id, username in users}
        found |= {str(each.id): reference("command", each.name) for each in visible_commands(self.access)}
        found |= {str(tool.id): reference("api_tool", tool.name) for tool in list_api_tools(self.access)}
        for table in room_snapshot(self.access).tables:
            found[table.id] = reference("table", table.name)
            found |= {each.id: reference("column", table.name, *key) for key, each in by_place(table.columns).items()}
        return found

    @cached_property
    def ids(self) -> dict[str, str]:
        return {text: id_ for id_, text in self.references.items()}

    def with_references(self, value: Any) -> Any:
        return _replaced(value, _ID, lambda found: self.references.get(found[0].lower(), found[0]))

    def with_ids(self, value: Any) -> Any:
        return _replaced(value, _REFERENCE, lambda found: self.id_of(found[0]))

    def id_of(self, text: str) -> str:
        if text not in self.ids:
            raise unknown(text)
        return self.ids[text]


def usernames_in(value: Any) -> set[str]:
    found: set[str] = set()

    def note(match: re.Match[str]) -> str:
        if match[1] == "user":
            found.add(unquote(match[2]))
        return match[0]

    _replaced(value, _REFERENCE, note)
    return found


def with_other_users(value: Any, usernames: Mapping[str, str]) -> Any:
    others = {reference("user", theirs): reference("user", ours) for theirs, ours in usernames.items()}
    return _replaced(value, _REFERENCE, lambda found: others.get(found[0], found[0]))


def user_ids(access: RoomAccess, usernames: Iterable[str], others: Mapping[str, str]) -> dict[str, str]:
    """The id here of each of a file's users who has one."""
    known = dict(User.objects.filter(company=access.company_id).values_list("username", "id"))
    return {name: str(known[others.get(name, name)]) for name in usernames if others.get(name, name) in known}


def _replaced(value: Any, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str]) -> Any:
    if isinstance(value, dict):
        return {_replaced(key, pattern, replace): _replaced(each, pattern, replace) for key, each in value.items()}
    if isinstance(value, list):
        return [_replaced(each, pattern, replace) for each in value]
    return pattern.sub(replace, value) if isinstance(value, str) else value
