"""A command's inputs and output as people read them: labels for names, records and people for ids, and local times."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import types
from chatrooms.tables.permissions import readable_ids
from chatrooms.tables.reads.records import link_labels
from chatrooms.tables.schema.loading import room_snapshot
from commands.authoring.checking import check_request
from commands.authoring.dependencies import kept_compilation
from commands.language.compiler import Compilation
from commands.language.input_fields import label_of
from commands.language.recipients import USER_ID
from commands.models import CommandRevision, current_revisions
from commands.permissions import as_id
from commands.schemas import InputField, Json

_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d\S*")
_LARGEST_ID = 2**63 - 1


@dataclass(frozen=True)
class Values:
    """JSON with what is known of its shape. Where nothing is, people and times are told by their form."""

    data: Any
    type: types.Type = types.UNKNOWN
    fields: Sequence[InputField] = ()

    @classmethod
    def of_inputs(cls, data: Any, fields: Sequence[InputField]) -> "Values":
        return cls(data, types.ObjectType(tuple((each.name, each.value_type) for each in fields)), fields)


def run_inputs(access: RoomAccess, data: Any, command_id: UUID | str | None, revision: int | None = None) -> Values:
    compilation = _compilation(access, command_id, revision)
    return Values.of_inputs(data, compilation.inputs if compilation else ())


def run_output(access: RoomAccess, data: Any, command_id: UUID | str | None, revision: int | None = None) -> Values:
    compilation = _compilation(access, command_id, revision)
    return Values(data, compilation.output if compilation else types.UNKNOWN)


def draft_output(access: RoomAccess, draft: Json) -> types.Type:
    return check_request(access, room_snapshot(access), draft).compilation.output


def _compilation(access: RoomAccess, command_id: UUID | str | None, number: int | None) -> Compilation | None:
    """Of that revision, or of the current one. It checks no rights, since the caller already has the values."""
    snapshot, key = room_snapshot(access), (Compilation, str(command_id), number)
    if command_id and key not in snapshot.memo:
        revisions = CommandRevision.objects.filter(number=number) if number else current_revisions()
        if revision := revisions.filter(command=as_id(command_id), command__chatroom=access.room_id).first():
            snapshot.memo[key] = kept_compilation(snapshot, revision)
    compilation: Compilation | None = snapshot.memo.get(key)
    return compilation


def named(access: RoomAccess, values: Values) -> Any:
    return all_named(access, [values])[0]


def all_named(access: RoomAccess, many: Sequence[Values]) -> list[Any]:
    """It takes a query for the people, and one for each linked table."""
    naming = _Naming()
    # The first pass finds the ids to look up.
    shown = [naming.shown(each.data, each.type, each.fields) for each in many]
    if not naming.wanted:
        return shown
    naming.look_up(access)
    return [naming.shown(each.data, each.type, each.fields) for each in many]


class _Naming:
    def __init__(self) -> None:
        self.wanted: dict[str | None, set[Any]] = defaultdict(set)
        """Ids by table, with people under None."""
        self.names: dict[tuple[str | None, Any], str] = {}

    def look_up(self, access: RoomAccess) -> None:
        people = User.objects.filter(company=access.company_id, id__in=self.wanted.get(None, ()))
        self.names = {(None, person.id): person.name for person in people}
        for table_id in readable_ids(access, room_snapshot(access)).intersection(self.wanted):
            labels = link_labels(access, table_id, self.wanted[table_id])
            self.names |= {(table_id, record_id): label for record_id, label in labels.items()}

    def shown(self, value: Any, held: types.Type, fields: Sequence[InputField]) -> Any:
        """A failed run may hold values of any shape, and names that are not inputs."""
        match value, held:
            case list(), _:
                item = held.item if isinstance(held, types.ListType) else types.UNKNOWN
                return [self.shown(each, item, fields) for each in value]
            case dict(), _ if "content_type" not in value:
                return self._object(value, dict(held.fields) if isinstance(held, types.ObjectType) else {}, fields)
            case int(), types.LinkType(table_id=table_id) if type(value) is int and 0 < value <= _LARGEST_ID:
                return self._name(table_id, value) or f"#{value}"
            case str(), types.UserType() | types.UnknownType() if USER_ID.fullmatch(value):
                return self._name(None, UUID(value)) or (_("Someone unknown") if held == types.USER else value)
            case str(), types.DatetimeType() | types.UnknownType() if _MOMENT.fullmatch(value):
                return _local_time(value)
        return value

    def _name(self, table_id: str | None, key: Any) -> str | None:
        self.wanted[table_id].add(key)
        return self.names.get((table_id, key))

    def _object(self, value: dict[str, Any], held: dict[str, types.Type], fields: Iterable[InputField]) -> Any:
        declared = {each.name: each for each in fields}
        shown, labels = {}, []
        for name in [*(each for each in declared if each in value), *(each for each in value if each not in declared)]:
            field = declared.get(name)
            shown[name] = self.shown(value[name], held.get(name, types.UNKNOWN), field.fields if field else ())
            labels.append((field and field.label) or label_of(name))
        return dict(zip(labels, shown.values(), strict=True)) if len(set(labels)) == len(labels) else shown


def _local_time(text: str) -> str:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        moment = timezone.localtime(moment) if moment.tzinfo else moment
        return moment.replace(tzinfo=None).isoformat(" ", "seconds").removesuffix(":00")
    return text
