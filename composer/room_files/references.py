"""References, which stand in a room file where a room has ids: `<user:ada>`, `<column:Orders/Note/2>`."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.schema.loading import room_snapshot
from commands.authoring.catalog import visible_commands
from commands.automation.webhooks.api_tools import api_tools_of
from composer.room_files.schemas import by_place

_ID = re.compile(r"col_[0-9a-f]{16}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_KINDS = ("user", "table", "column", "command", "api_tool")
_REFERENCE = re.compile(rf"<({'|'.join(_KINDS)}|literal):([^<>]+)>")
_ESCAPES = {ord(character): f"%{ord(character):X}" for character in "%<>/"}


def joined(*names: object) -> str:
    return "/".join(str(name).translate(_ESCAPES) for name in names)


def _unescaped(name: str) -> str:
    return re.sub("|".join(_ESCAPES.values()), lambda escape: unquote(escape[0]), name)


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
        return {id_: text for kind in _KINDS for id_, text in self._of_kind(kind)}

    def _of_kind(self, kind: str, name: str | None = None) -> Iterator[tuple[str, str]]:
        """Each one's id and reference. With `name`, only those of that name, or a table's columns."""
        access = self.access
        if kind in ("table", "column"):
            for table in (table for table in room_snapshot(access).tables if name in (None, table.name)):
                parts = {(): table} if kind == "table" else by_place(table.columns)
                yield from ((part.id, reference(kind, table.name, *place)) for place, part in parts.items())
            return
        rows, field = {
            "user": (User.objects.filter(company=access.company_id), "username"),
            "command": (visible_commands(access, or_editable=True), "name"),
            "api_tool": (api_tools_of(access), "name"),
        }[kind]
        for id_, own_name in rows.filter(**{field: name} if name else {}).values_list("id", field):
            yield str(id_), reference(kind, own_name)

    def with_references(self, value: Any) -> Any:
        """Text that only looks like a reference is marked as literal."""
        value = _replaced(value, _REFERENCE, lambda found: reference("literal", found[0][1:-1]))
        return _replaced(value, _ID, lambda found: self.references.get(found[0].lower(), found[0]))

    def with_ids(self, value: Any) -> Any:
        return _replaced(value, _REFERENCE, self._id_of)

    def _id_of(self, found: re.Match[str]) -> str:
        if found[1] == "literal":
            return f"<{_unescaped(found[2])}>"
        for id_, text in self._of_kind(found[1], _unescaped(found[2].partition("/")[0])):
            if text == found[0]:
                return id_
        raise unknown(found[0])


def usernames_in(value: Any) -> set[str]:
    return {name for kind, name in _references_in(value) if kind == "user"}


def refers_to_schema(value: Any) -> bool:
    return any(kind in ("table", "column") for kind, _name in _references_in(value))


def _references_in(value: Any) -> set[tuple[str, str]]:
    found = set()

    def note(match: re.Match[str]) -> str:
        found.add((match[1], _unescaped(match[2])))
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
