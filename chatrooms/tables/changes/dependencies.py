"""What needs which table or column, and so what a schema change would break."""

from collections.abc import Collection, Iterable
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.errors.tables import IN_USE
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables import permissions
from chatrooms.tables.changes.hooks import recompilers
from chatrooms.tables.models import Dependency, Group
from chatrooms.tables.reads.computed import compiled_column
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn

COLUMN = "column"
"""The kind of a link, computed column or rollup."""
ACCESS_RULE = "access"


def set_dependencies(
    room_id: UUID | str,
    kind: str,
    owner_id: UUID | str,
    name: str,
    *,
    table_ids: Iterable[UUID | str] = (),
    column_ids: Iterable[str] = (),
    group_ids: Iterable[str] = (),
) -> None:
    clear_dependencies(kind, owner_id)
    owner = {"chatroom_id": room_id, "kind": kind, "owner_id": str(owner_id), "name": name}
    Dependency.objects.bulk_create(
        [Dependency(table_id=table_id, **owner) for table_id in set(table_ids)]
        + [Dependency(column_id=column_id, **owner) for column_id in set(column_ids)]
        + [Dependency(group_id=group_id, **owner) for group_id in set(group_ids)]
    )


def clear_dependencies(kind: str, *owner_ids: UUID | str) -> None:
    Dependency.objects.filter(kind=kind, owner_id__in=[str(each) for each in owner_ids]).delete()


def record_column(snapshot: Snapshot, column: SnapshotColumn) -> None:
    """Notes what a link or a computed column reads."""
    table_ids, column_ids = {column.link_table_id or ""} - {""}, set[str]()
    if column.is_computed:
        usage = compiled_column(snapshot, column.id).usage
        table_ids = set(usage.tables)
        column_ids = {column_id for _, column_id in usage.columns} - {column.id}
    if table_ids or column_ids:
        set_dependencies(
            snapshot.room_id,
            COLUMN,
            column.id,
            column.name,
            table_ids=table_ids,
            column_ids=column_ids,
        )


def require_table_unused(access: RoomAccess, snapshot: Snapshot, table_id: str, *, by_columns: bool = False) -> None:
    """Refuse if something depends on the table. Its own columns and rules do not count, as they are deleted with it."""
    table = snapshot.table(table_id)
    own = [table.id, *table.value_keys]
    users = _on_tables([table_id]).exclude(owner_id__in=own)
    users = users.filter(kind=COLUMN) if by_columns else users
    _refuse(access, snapshot, _("The table {table} is in use.").format(table=table.name), users)


def require_column_unused(
    access: RoomAccess, snapshot: Snapshot, column: SnapshotColumn, *, by_columns: bool = False
) -> None:
    """`by_columns` counts only links and formulas. A combined change may yet replace whatever else uses it."""
    users = Dependency.objects.filter(column_id=column.id)
    users = users.filter(kind=COLUMN) if by_columns else users
    _refuse(access, snapshot, _("The column {column} is in use.").format(column=column.name), users)


def require_outside_rules(access: RoomAccess, snapshot: Snapshot, column: SnapshotColumn) -> None:
    """Refuse a change of type for a column that an access rule reads, since the rule could then mean something else."""
    users = Dependency.objects.filter(column_id=column.id, kind=ACCESS_RULE)
    _refuse(access, snapshot, _("The column {column} is in use.").format(column=column.name), users)


def require_group_unused(access: RoomAccess, snapshot: Snapshot, group: Group) -> None:
    users = Dependency.objects.filter(group=group)
    _refuse(access, snapshot, _("The group {group} is in use.").format(group=group.name), users)


def recompile_dependents(access: RoomAccess, snapshot: Snapshot, table_ids: Collection[str]) -> None:
    """Refuses the change if something that reads these tables no longer compiles."""
    owners = _owners_through_columns(table_ids)
    columns = [id_ for id_ in owners.get(COLUMN, ()) if id_ in snapshot.columns_by_id]
    broken = [id_ for id_ in columns if compiled_column(snapshot, id_).problems]
    for kind, recompile in recompilers.items():
        # With a computed column broken, what reads it cannot be compiled to find out.
        if kind in owners and not set(broken) & set(columns):
            broken += map(str, recompile(snapshot, sorted(owners[kind])))
    if broken:
        users = Dependency.objects.filter(chatroom_id=snapshot.room_id, owner_id__in=broken)
        _refuse(access, snapshot, _("This change does not fit what uses the table."), users)


def _on_tables(table_ids: Collection[str]) -> QuerySet[Dependency]:
    direct = Dependency.objects.filter(table_id__in=table_ids).values("id")
    by_column = Dependency.objects.filter(column__table_id__in=table_ids).values("id")
    return Dependency.objects.filter(id__in=direct.union(by_column))


def _owners_through_columns(table_ids: Collection[str]) -> dict[str, set[str]]:
    """A computed column passes a change on to whatever reads it."""
    owners: dict[str, set[str]] = {}
    users = _on_tables(table_ids)
    while True:
        known = set(owners.get(COLUMN, ()))
        for kind, owner_id in users.values_list("kind", "owner_id").distinct():
            owners.setdefault(kind, set()).add(owner_id)
        fresh = owners.get(COLUMN, set()) - known
        if not fresh:
            return owners
        users = Dependency.objects.filter(column_id__in=fresh)


def _refuse(access: RoomAccess, snapshot: Snapshot, lead: str, users: QuerySet[Dependency]) -> None:
    found = users.values_list("kind", "owner_id", "name").distinct().order_by("kind", "name")
    dependents = [_describe(access, snapshot, *row) for row in found]
    if dependents:
        names = ", ".join(each["name"] for each in dependents[:10])
        raise IN_USE(_("{lead} Change these first: {names}").format(lead=lead, names=names), dependents=dependents)


def _describe(access: RoomAccess, snapshot: Snapshot, kind: str, owner_id: str, name: str) -> dict[str, str]:
    if kind == COLUMN and owner_id in snapshot.columns_by_id:
        owner, column = snapshot.columns_by_id[owner_id]
        readable = permissions.can_read(access, snapshot.table(owner.id))
        name = f"{owner.name}.{column.name}" if readable else _("a column of a table that you may not read")
    return {"kind": kind, "id": owner_id, "name": name}
