"""References, which stand in a plan where a room has ids: `<user:ada>`, `<column:Orders/Note/2>`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import unquote

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import did_you_mean
from chatrooms.tables.reads.reader import Reader
from commands.authoring.catalog import visible_commands
from commands.automation.webhooks.api_tools import api_tools_of

_T = TypeVar("_T")

ID = re.compile(r"col_[0-9a-f]{16}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
AUTHOR = "<user:$me>"
_KINDS = ("user", "table", "column", "command", "api_tool")
_REFERENCE = re.compile(rf"<({'|'.join(_KINDS)}|literal):([^<>]+)>")
_ESCAPES = {ord(character): f"%{ord(character):X}" for character in "%<>/"}


def by_place(things: Iterable[_T], name: Callable[[Any], str] = lambda each: each.name) -> dict[tuple[str, int], _T]:
    """Columns and triggers may share a name, so each is known by its name and its place among its namesakes."""
    placed, seen = {}, Counter[str]()
    for thing in things:
        seen[name(thing)] += 1
        placed[name(thing), seen[name(thing)]] = thing
    return placed


def joined(*names: object) -> str:
    return "/".join(str(name).translate(_ESCAPES) for name in names)


def parts_of(name: str) -> list[str]:
    """The reverse of `joined`."""
    return [_unescaped(part) for part in name.split("/")]


def _unescaped(name: str) -> str:
    return re.sub("|".join(_ESCAPES.values()), lambda escape: unquote(escape[0]), name)


def reference(kind: str, *names: object) -> str:
    return f"<{kind}:{joined(*names)}>"


def as_reference(kind: str, written: Any) -> Any:
    """A bare name as its reference. An id, a reference or anything else stays as it is."""
    is_name = isinstance(written, str) and written and not (ID.fullmatch(written) or _REFERENCE.fullmatch(written))
    return reference(kind, written) if is_name else written


def as_literal(value: Any) -> Any:
    """The value with any text that only looks like a reference marked as such."""
    return _replaced(value, _REFERENCE, lambda found: reference("literal", found[0][1:-1]))


def without_literals(text: str) -> str:
    return _REFERENCE.sub(lambda found: f"<{_unescaped(found[2])}>" if found[1] == "literal" else found[0], text)


class Directory:
    """What the caller can name in a room at one moment."""

    def __init__(self, access: RoomAccess, earlier: "Directory | None" = None) -> None:
        """`earlier` names what has been removed since it was loaded."""
        self.access, self._earlier = access, earlier
        self._kinds = [kind for kind in _KINDS if kind != "api_tool" or access.is_manager]
        self._loaded: dict[str, dict[str, str]] = {}

    def load(self) -> None:
        """Read the room now, and not each kind of thing when it is first asked for."""
        for kind in self._kinds:
            self._references(kind)

    def _references(self, kind: str) -> dict[str, str]:
        if kind not in self._loaded:
            self._loaded[kind] = dict(self._of_kind(kind))
        return self._loaded[kind]

    def _reference_to(self, id_: str) -> str | None:
        for kind in self._kinds:
            if (kind == "column") == id_.startswith("col_") and (found := self._references(kind).get(id_)):
                return found
        return self._earlier._reference_to(id_) if self._earlier else None

    def _of_kind(self, kind: str, name: str | None = None) -> Iterator[tuple[str, str]]:
        """Each one's id and reference. With `name`, only those of that name, or a table's columns."""
        access = self.access
        if kind in ("table", "column"):
            reader = Reader(access)
            for table in (
                each for each in reader.snapshot.tables if name in (None, each.name) and reader.can_read(each)
            ):
                parts = {(): table} if kind == "table" else by_place(reader.visible(table).columns)
                yield from ((part.id, reference(kind, table.name, *place)) for place, part in parts.items())
            return
        rows: Any = User.objects.filter(company=access.company_id)
        if kind != "user":
            rows = visible_commands(access, or_editable=True) if kind == "command" else api_tools_of(access)
        field = "username" if kind == "user" else "name"
        for id_, own_name in rows.filter(**{field: name} if name else {}).values_list("id", field):
            yield str(id_), reference(kind, own_name)

    def with_references(self, value: Any) -> Any:
        return _replaced(as_literal(value), ID, lambda found: self._reference_to(found[0].lower()) or found[0])

    def with_author(self, value: Any) -> Any:
        """For later readers, to whom `$me` would be someone else."""

        def named(found: re.Match[str]) -> str:
            return self._references("user")[str(self.access.user_id)] if found[0] == AUTHOR else found[0]

        return _replaced(value, _REFERENCE, named)

    def with_ids(self, value: Any) -> Any:
        return _replaced(value, _REFERENCE, self._id_of)

    def _id_of(self, found: re.Match[str]) -> str:
        kind, name = found[1], _unescaped(found[2].partition("/")[0])
        if kind == "literal":
            return without_literals(found[0])
        if found[0] == AUTHOR:
            return str(self.access.user_id)
        for id_, text in self._of_kind(kind, name):
            if text == found[0]:
                return id_
        raise self._unknown(kind, name, found[0])

    def _unknown(self, kind: str, name: str, text: str) -> Refusal:
        others = () if kind in ("user", "column") else self._of_kind(kind)
        hint = did_you_mean(name, (_unescaped(each[len(kind) + 2 : -1]) for _id, each in others))
        message = _("It needs {reference}, which this room does not have.").format(reference=text)
        return INVALID_REQUEST(message, errors=[{"error": f"unknown_{kind}", "message": message, "hint": hint}])


def usernames_in(value: Any) -> set[str]:
    found = set()

    def note(match: re.Match[str]) -> str:
        if match[1] == "user" and match[0] != AUTHOR:
            found.add(_unescaped(match[2]))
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
