"""The steps that add a file's groups and lay its access rules over the room's. None takes a rule away."""

from functools import partial

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.changes.access_rules import get_access_rules, set_access_rules
from chatrooms.tables.changes.groups import create_group
from chatrooms.tables.schemas import AccessRules, GroupSpec
from composer.room_files.schemas import Object, RoomFile
from composer.room_files.steps.base import Plan, Step, resolved
from composer.room_files.steps.tables import table_named


def plan_access(plan: Plan, room: RoomFile, live: RoomFile) -> None:
    groups = {group.name: group for group in live.groups}
    for group in room.groups:
        if plan.differs("group", group.name, group, groups.get(group.name)):
            plan.structure.append(Step(group.name, partial(create_group, spec=GroupSpec(name=group.name, user_ids=[]))))
    live_rules = {table.name: table.access for table in live.tables}
    for table in room.tables:
        if table.access is None:
            continue
        old = live_rules.get(table.name)
        wanted = _laid_over(old or AccessRules(), table.access)
        if plan.differs("access", table.name, wanted, old and old.model_dump()):
            plan.restrictions.append(Step(table.name, partial(_save_rules, table.name, table.access)))


def _laid_over(old: AccessRules, new: AccessRules) -> Object:
    kept, given = old.model_dump(), new.model_dump()
    columns = {name: kept["columns"].get(name, {}) | rules for name, rules in given["columns"].items() if rules}
    return kept | given | {"columns": kept["columns"] | columns}


def _save_rules(table_name: str, rules: AccessRules, access: RoomAccess) -> None:
    table_id = table_named(access, table_name).id
    wanted = _laid_over(get_access_rules(access, table_id), resolved(access, AccessRules, rules.model_dump()))
    set_access_rules(access, table_id, AccessRules(**wanted))
