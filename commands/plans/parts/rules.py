"""Groups, tags, and a table's access rules and approval rule."""

from collections.abc import Collection, Iterator
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.permissions import RoomAccess, can_enter
from chatrooms.core.schemas import parse
from chatrooms.tables.changes import access_rules, groups, tags
from chatrooms.tables.models import Group, Table, Tag
from chatrooms.tables.permissions import can_manage, managed_table, named_managed_table
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.schemas import AccessRules, GroupPatch, GroupSpec, TagPatch, TagSpec
from chatrooms.tables.writes.approvals import rules as approvals
from chatrooms.tables.writes.models import ApprovalRule
from chatrooms.tables.writes.schemas import ApprovalRuleSpec
from commands.plans.parts.base import Part, Stage, Thing, row_of
from commands.plans.references import as_reference
from commands.plans.schemas import Change, Object


class Groups(Part):
    kind, section = "group", "groups"
    stage, removal_stage = Stage.STRUCTURE, Stage.LAST
    defaults = {"members": []}
    local = ("members",)

    def rows(self, access: RoomAccess) -> QuerySet[Group]:
        return Group.objects.filter(chatroom=access.room_id)

    def names(self, access: RoomAccess, table_id: str) -> dict[str, str]:
        access.require_manager()
        return super().names(access, table_id)

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        for group in self.rows(access).filter(id__in=ids if access.is_manager else ()).prefetch_related("members"):
            value = {"name": group.name, "members": sorted(str(user.id) for user in group.members.all())}
            yield Thing(str(group.id), value, value, kept={"row": row_of(group)})

    def tidied(self, written: Object) -> Object:
        return _with_people(written, "members")

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        spec = parse(GroupSpec, {"name": value["name"], "user_ids": value["members"]})
        if thing_id:
            return groups.update_group(access, UUID(thing_id), GroupPatch(**vars(spec))).id
        return groups.create_group(access, spec).id

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        groups.delete_group(access, UUID(thing.id))

    def put_back(self, access: RoomAccess, thing: Thing, now: Thing | None) -> None:
        present = [each for each in thing.state["members"] if can_enter(UUID(each), access.room_id)]
        super().put_back(access, Thing(thing.id, thing.value, thing.state | {"members": present}, kept=thing.kept), now)

    def written_path(self, written: Object, path: str, error: str) -> str:
        return path.replace("user_ids", "members")


class Tags(Part):
    kind, section = "tag", "tags"
    stage = Stage.STRUCTURE
    required = ("tables",)

    def rows(self, access: RoomAccess) -> QuerySet[Tag]:
        return Tag.objects.filter(chatroom=access.room_id)

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        snapshot = room_snapshot(access)
        for tag in (each for each in tags.list_tags(access) if str(each.id) in ids):
            value = {"name": tag.name, "tables": sorted(snapshot.table(table_id).name for table_id in tag.table_ids)}
            row = {"id": tag.id, "chatroom_id": access.room_id, "name": tag.name}
            yield Thing(str(tag.id), value, value | {"tables": tag.table_ids}, kept={"row": row})

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        spec = parse(TagSpec, {"name": value["name"], "table_ids": value["tables"]})
        spec.table_ids = [named_managed_table(access, room_snapshot(access), name).id for name in spec.table_ids]
        if thing_id:
            return tags.update_tag(access, UUID(thing_id), TagPatch(**vars(spec))).id
        return tags.create_tag(access, spec).id

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        tags.delete_tag(access, UUID(thing.id))

    def written_path(self, written: Object, path: str, error: str) -> str:
        return path.replace("table_ids", "tables") or ("tables" if error == "unknown_table" else "")


class _OfATable(Part):
    in_table = is_single = True

    def rows(self, access: RoomAccess) -> QuerySet[Table]:
        return Table.objects.none()

    def names(self, access: RoomAccess, table_id: str) -> dict[str, str]:
        managed_table(access, room_snapshot(access), table_id)
        return {thing.id: "" for thing in self.read(access, [table_id])}

    def ids_of(self, access: RoomAccess, tables: Collection[SnapshotTable]) -> list[str]:
        return [thing.id for thing in self.read(access, [table.id for table in tables])]

    def _managed(self, access: RoomAccess, ids: Collection[str]) -> list[SnapshotTable]:
        snapshot = room_snapshot(access)
        return [table for table in map(snapshot.table, snapshot.table_ids & {*ids}) if can_manage(access, table)]


class Access(_OfATable):
    """A plan's rules are laid over the table's, one by one. `null` takes one away."""

    kind = section = "access"
    stage = Stage.STRUCTURE
    defaults = {"read": None, "write": None, "columns": {}, "message": None}

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        for table in self._managed(access, ids):
            if table.access_rules or table.rule_message:
                value = self.defaults | access_rules.get_access_rules(access, table.id).model_dump()
                columns = {column.id: _rules_of(column) for column in table.columns if _rules_of(column)}
                state = value | {"read": None, "write": None} | _rules_of(table) | {"columns": columns}
                yield Thing(table.id, value, state, table.id)

    def merged(self, old: Object, given: Object) -> Object:
        if not isinstance(named := given.get("columns", {}), dict):
            return old | given
        columns = dict(old["columns"])
        for name, rules in named.items():
            if isinstance(rules, dict):
                rules = {key: rule for key, rule in (columns.get(name, {}) | rules).items() if rule is not None} or None
            columns[name] = rules
        return old | given | {"columns": {name: rules for name, rules in columns.items() if rules is not None}}

    def completed(self, given: Object) -> Object:
        return self.merged(self.defaults, given)

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        access_rules.set_access_rules(access, table_id, parse(AccessRules, value))
        return table_id

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        access_rules.clear_access_rules(access, thing.id)


class Approval(_OfATable):
    kind = section = "approval"
    defaults = {"approver_ids": None, "approvers": None, "on": ["insert", "update", "delete"], "when": None}

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        for rule in ApprovalRule.objects.filter(table_id__in=[table.id for table in self._managed(access, ids)]):
            table_id = str(rule.table_id)
            value = approvals.get_approval_rule(access, table_id).model_dump()
            state = value | {"approvers": rule.approvers or None, "when": rule.condition or None}
            yield Thing(table_id, value, state, table_id)

    def tidied(self, written: Object) -> Object:
        if isinstance(written.get("approvers"), list) and not written.get("approver_ids"):
            written = written | {"approver_ids": written["approvers"], "approvers": None}
        return _with_people(written, "approver_ids")

    def merged(self, old: Object, given: Object) -> Object:
        """Naming the approvers one way takes the other way's place."""
        names_anew = given.get("approver_ids") or given.get("approvers")
        return old | ({"approver_ids": None, "approvers": None} if names_anew else {}) | given

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        spec = parse(ApprovalRuleSpec, value)
        if spec.approver_ids and not any(can_enter(user_id, access.room_id) for user_id in spec.approver_ids):
            raise INVALID_REQUEST(_("None of its approvers is in this room. Add one as a member first."))
        approvals.set_approval_rule(access, table_id, spec)
        return table_id

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        approvals.clear_approval_rule(access, thing.id)

    def assess(self, access: RoomAccess, change: Change) -> None:
        if change.old:
            change.risks.append("changes_approval")


def _rules_of(owner: Any) -> Object:
    return {key: rule for key, rule in (("read", owner.read_rule), ("write", owner.write_rule)) if rule}


def _with_people(written: Object, key: str) -> Object:
    people = written.get(key)
    return written | {key: [as_reference("user", each) for each in people]} if isinstance(people, list) else written
