"""A part is one kind of thing that a plan can hold. Each is registered in its app's `ready()`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, ClassVar

from django.db.models import Model, QuerySet
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors.common import NAME_CONFLICT
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from commands.plans.schemas import Change, LeftOut, Object


class Stage(IntEnum):
    """When a thing is saved. One that is refused is tried again later, so a part need not know all that it needs."""

    CLEARING = 0
    STRUCTURE = 1
    COMMANDS = 2
    CHANGED_BEHAVIOUR = 3
    WRITES = 4
    TIGHTENING = 5
    BEHAVIOUR = 6
    VIEWS = 7
    DASHBOARDS = 8
    LAST = 9


@dataclass(frozen=True)
class Thing:
    """One saved thing, at one moment."""

    id: str
    value: Object
    """As a plan writes it, with `name` and every other key of its part. It has no secret."""
    state: Object
    """The same keys, naming other things by id, so that their renames do not change it. `save` takes it too."""
    table_id: str = ""
    kept: Object = field(default_factory=dict)
    """What else `put_back` needs. It is stored sealed."""
    secrets: str = ""
    """A digest of its secrets."""
    hosts: list[str] = field(default_factory=list)
    runs_as: str | None = None


class Part:
    """`save` and `remove` call the services that the routes call, and so have their checks."""

    kind: ClassVar[str]
    section: ClassVar[str]
    """The part's key in a plan or, with `in_table`, in a table."""
    in_table: ClassVar[bool] = False
    is_single: ClassVar[bool] = False
    """A table has at most one, which has the table's id and no name."""
    stage: ClassVar[Stage] = Stage.BEHAVIOUR
    removal_stage: ClassVar[Stage] = Stage.CLEARING
    required: ClassVar[tuple[str, ...]] = ()
    """The keys that a new one must have, besides `name`."""
    defaults: ClassVar[Object] = {}
    """Its other keys. A new one gets these values, and a room file leaves them out."""
    options: ClassVar[tuple[str, ...]] = ()
    """Keys that `save` takes and that a saved one does not have."""
    local: ClassVar[tuple[str, ...]] = ()
    """Keys that stay in their own room, and so are in no room file."""
    verbatim: ClassVar[tuple[str, ...]] = ()
    """Keys that hold secrets, in which nothing is a reference."""
    most: ClassVar[int] = 1000
    name_key: ClassVar[str] = "name"
    ignores_case: ClassVar[bool] = False
    has_namesakes: ClassVar[bool] = False
    """Several may share a name. They are then matched in their order."""

    def rows(self, access: RoomAccess) -> QuerySet[Any]:
        """All that the room has, whoever may see them. The model has a `name`."""
        raise NotImplementedError

    def names(self, access: RoomAccess, table_id: str) -> dict[str, str]:
        """By id, those that the caller may see. It may refuse. `table_id` is empty unless `in_table`."""
        return {str(id_): name for id_, name in self.rows(access).values_list("id", "name")}

    def ids_of(self, access: RoomAccess, tables: Collection[SnapshotTable]) -> list[str]:
        """All that these tables have, in their order, whoever may see them."""
        rows = self.rows(access).filter(table__in=[table.id for table in tables])
        return [str(id_) for id_ in rows.values_list("id", flat=True)]

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterable[Thing]:
        """The things with these ids that exist and that the caller may see."""
        raise NotImplementedError

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        """Add or replace one, and give its id. `value` has every key, unchecked, and ids in place of references."""
        raise NotImplementedError

    def save_stored(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        """`save` for what a room has had before, which need not pass the checks meant for what was just written."""
        return self.save(access, thing_id, value, table_id)

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        raise NotImplementedError

    def put_back(self, access: RoomAccess, thing: Thing, now: Thing | None) -> None:
        """Undo a change to it, or its removal. It keeps its id, if `kept["row"]` is its `row_of`."""
        if "row" in thing.kept:
            restore_row(self.rows(access).model, thing.kept["row"])
        self.save_stored(access, thing.id, thing.state, thing.table_id)

    def rename(self, access: RoomAccess, thing_id: str, name: str) -> None:
        """Renames come before all else, and unchecked. The `save` that follows has the checks."""
        self.rows(access).filter(id=thing_id).update(name=name)

    def rename_if_free(self, access: RoomAccess, thing_id: str, name: str) -> None:
        """The name may be that of a thing which the caller cannot see."""
        namesakes = self.rows(access).filter(**{"name__iexact" if self.ignores_case else "name": name})
        if not self.has_namesakes and namesakes.exists():
            raise NAME_CONFLICT(_("Something else is already named {name}.").format(name=name), path="name")
        self.rename(access, thing_id, name)

    def pair(self, access: RoomAccess, written: Sequence[Object], ids: Sequence[str]) -> list[str | None]:
        """Which of these namesakes each of a plan's entries of that name stands for."""
        return [ids[place] if place < len(ids) else None for place in range(len(written))]

    def held_back(self, old: Object | None, value: Object) -> Object:
        """Values to save at first, in place of some that would get in the way of later steps."""
        return {}

    def finish(self, access: RoomAccess, thing_id: str, value: Object, table_id: str) -> None:
        """Save the keys that were held back."""
        self.save(access, thing_id, value, table_id)

    def require_unused(self, access: RoomAccess, before: Snapshot, thing: Thing) -> None:
        """Called at the end for each that was removed, if `remove` leaves that check until then."""

    def written_path(self, written: Object, path: str, error: str) -> str:
        """Where in an entry, as it was written, a problem is that `save` found at this path."""
        return path

    def tidied(self, written: Object) -> Object:
        """What a plan says of one, with any short forms written out. Its values may be of any type."""
        return written

    def completed(self, given: Object) -> Object:
        """The keys of a new one, with those that follow from the others."""
        return given

    def merged(self, old: Object, given: Object) -> Object:
        """The value to save, when a plan gives these keys of one that exists."""
        return old | given

    def differences(self, old: Object, new: Object) -> list[str]:
        return [key for key in old if key in new and new[key] != old[key]]

    def label(self, table_name: str, value: Mapping[str, Any]) -> str:
        """What a change or a problem calls it."""
        return table_name if self.is_single else str(value[self.name_key])

    def assess(self, access: RoomAccess, change: Change) -> None:
        """Add its own risks and facts to a change. The room is as the plan leaves it."""

    def require_whole_view(self, access: RoomAccess) -> None:
        """Refuse an export that would lack something which the caller cannot see."""

    def left_out(self, access: RoomAccess) -> Iterable[tuple[str, LeftOut]]:
        """What no room could import, since something that it uses is gone. Each comes after its thing's id."""
        return ()


PARTS: dict[str, Part] = {}


def register(*parts: Part) -> None:
    PARTS.update({part.kind: part for part in parts})


def read_things(access: RoomAccess, part: Part, ids: Collection[str]) -> dict[str, Thing]:
    """By id, and as plain JSON, so that they compare equal to what a plan says or a journal holds."""
    found = part.read(access, ids) if ids else ()
    return {thing.id: Thing(**json.loads_trusted(json.dumps_text(vars(thing)))) for thing in found}


def digest_of(secrets: object) -> str:
    return salted_hmac("secrets in a plan", json.dumps(secrets), algorithm="sha256").hexdigest()


def row_of(row: Model) -> Object:
    return {each.attname: each.value_from_object(row) for each in row._meta.concrete_fields}


def restore_row(model: type[Model], values: Object) -> None:
    """Write a row as it was. Someone whose account has gone since is left out, where the row allows that."""
    row = model()
    for each in model._meta.concrete_fields:
        value = each.to_python(values[each.attname]) if each.attname in values else each.get_default()
        if each.is_relation and each.null and not each.related_model._base_manager.filter(pk=value).exists():  # type: ignore[union-attr]
            value = None
        setattr(row, each.attname, value)
    row.save_base(raw=True)
