"""What has happened since a plan that stands in the way of its undo."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.errors.writes import UNDO_CONFLICT
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.ddl import default_sql
from chatrooms.tables.sql import fetch_column
from commands.plans.engine.journal import Item, Journal
from commands.plans.models import AppliedPlan
from commands.plans.parts.base import PARTS, Thing, read_things
from commands.plans.schemas import Object

_IN_MESSAGE = 5

# A run that was undone cancels out with its undo.
_LATER = """
    SELECT change.* FROM writes_run run JOIN writes_change change ON change.run_number = run.number
    WHERE run.room_id = %(room)s AND run.number > %(number)s AND run.kind <> 'undo' AND run.undone_by IS NULL
      AND %(table)s = ANY(run.table_ids) AND change.table_id = %(table)s
      AND (change.last_id IS NOT NULL OR change.before IS DISTINCT FROM change.after)
"""


def require_no_conflict(access: RoomAccess, plan: AppliedPlan, journal: Journal) -> None:
    """Call it with the tables locked."""
    if conflicts := list(_Since(access, plan, journal).conflicts()):
        raise refusal_for(conflicts)


def refusal_for(conflicts: list[Object]) -> Exception:
    return UNDO_CONFLICT(" ".join(each["message"] for each in conflicts[:_IN_MESSAGE]), conflicts=conflicts)


class _Since:
    def __init__(self, access: RoomAccess, plan: AppliedPlan, journal: Journal) -> None:
        self.access, self.plan, self.items, self.reader = access, plan, journal.items, Reader(access)
        self.ids = {(item.kind, item.thing.id) for item in self.items}
        self.added_tables = {item.thing.id for item in self.items if item.kind == "table" and not item.old}

    def conflicts(self) -> Iterator[Object]:
        for kind in dict.fromkeys(item.kind for item in self.items):
            items = [item for item in self.items if item.kind == kind]
            things = read_things(self.access, PARTS[kind], {item.thing.id for item in items})
            for item in items:
                if message := self._conflict(item, things.get(item.thing.id)):
                    table = self._table_name(item.thing.table_id)
                    name = PARTS[kind].label(table, item.thing.value)
                    yield {"kind": kind, "name": name, "message": message.format(name=name)}

    def _conflict(self, item: Item, now: Thing | None) -> str | None:
        part, new, snapshot = PARTS[item.kind], item.new, self.reader.snapshot
        if part.in_table and item.thing.table_id not in snapshot.table_ids:
            is_told = ("table", item.thing.table_id) in self.ids
            return None if is_told else _("The table of {name} has since been removed.")
        if now is None and part.rows(self.access).filter(id=item.thing.id).exists():
            raise FORBIDDEN(_("This plan changed something that you may not see."))
        if new and not now:
            return _("{name} has since been removed.")
        if now and not (new and not part.differences(new.state, now.state) and new.secrets == now.secrets):
            return _("{name} has since been changed.")
        if item.old and self._is_name_taken(item, item.old):
            return _("Something else now has the earlier name of {name}.")
        if item.kind == "table" and not item.old:
            return self._added_to(item.thing.id)
        if item.kind == "column" and new and (item.converts or not item.old) and new.table_id not in self.added_tables:
            return _("Someone has since written to {name}.") if self._is_column_written(item, new) else None
        return None

    def _is_name_taken(self, item: Item, old: Thing) -> bool:
        part, name = PARTS[item.kind], old.value.get("name")
        if name is None or (item.new and item.new.value["name"] == name):
            return False
        names = part.names(self.access, old.table_id if part.in_table else "")
        others = [each for id_, each in names.items() if (item.kind, id_) not in self.ids]
        if part.has_namesakes and not item.new:
            return False
        return name.lower() in map(str.lower, others) if part.ignores_case else name in others

    def _added_to(self, table_id: str) -> str | None:
        if fetch_column(f"SELECT 1 FROM ({_LATER}) later LIMIT 1", self._parameters(table_id)):
            return _("Someone has since written to {name}.")
        for part in (part for part in PARTS.values() if part.in_table):
            if any(
                (part.kind, id_) not in self.ids
                for id_ in part.ids_of(self.access, [self.reader.snapshot.table(table_id)])
            ):
                return _("{name} has since been changed.")
        return None

    def _is_column_written(self, item: Item, new: Thing) -> bool:
        """A record that only took a new column's default has not been written to there."""
        table = self.reader.snapshot.table(new.table_id)
        column = table.column(new.id)
        if column.is_computed:
            return False
        filled = f"t.{column.id} IS NOT NULL"
        if not item.converts:
            filled += f" AND t.{column.id} IS DISTINCT FROM {default_sql(column)}".replace("%", "%%")
        query = f"""
            SELECT 1 FROM ({_LATER}) later WHERE CASE
                WHEN later.before IS NULL THEN EXISTS (
                    SELECT FROM {self.reader.source(table)} t
                    WHERE t.id BETWEEN later.record_id AND coalesce(later.last_id, later.record_id) AND {filled})
                ELSE later.after IS NOT NULL AND later.before->%(column)s IS DISTINCT FROM later.after->%(column)s END
            LIMIT 1"""
        return bool(fetch_column(query, self._parameters(table.id) | {"column": column.id}))

    def _parameters(self, table_id: str) -> Object:
        return {"room": self.access.room_id, "number": self.plan.last_run_number, "table": table_id}

    def _table_name(self, table_id: str) -> str:
        snapshot = self.reader.snapshot
        return snapshot.table(table_id).name if table_id in snapshot.table_ids else ""
