"""The steps that bring a room's things to what a plan says of them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from graphlib import CycleError, TopologicalSorter

from django.db import transaction
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.tables.changes.stand_ins import linked_ids, stand_in
from chatrooms.tables.changes.tables import create_tables, delete_tables
from chatrooms.tables.permissions import managed_table, require_read
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from chatrooms.tables.schemas import TableSpec
from commands.plans.engine import journal
from commands.plans.engine.entries import Draft, Entry
from commands.plans.engine.work import Step, Work
from commands.plans.parts.base import Stage, read_things
from commands.plans.parts.commands import called_in
from commands.plans.parts.tables import COLUMNS, TABLES, converts, loosened, order_columns, reads_records
from commands.plans.references import Directory
from commands.plans.schemas import Object

_NAMING_COLUMNS = ("unique_together", "label")


def steps_of(work: Work, draft: Draft) -> list[Step]:
    """Call it once the entries have been matched and renamed."""
    directory = Directory(work.access)
    for entry in work.sound:
        if entry.old and not entry.remove:
            if entry.adjust:
                entry.given = entry.adjust(directory.with_references(entry.old.value), entry.given)
            entry.converts = entry.part is COLUMNS and converts(entry.old.value, entry.given)
    if any(map(_reads_records, work.sound)):
        work.needs_records()
    return [*_Planner(work, draft).steps()]


def removal_steps(entries: list[Entry]) -> Iterator[Step]:
    for is_late in (False, True):
        tables = [entry for entry in entries if entry.part is TABLES and entry.is_late is is_late]
        for entry in tables:
            yield Step(_removal_stage(entry), entry, partial(_remove_tables, entry, tables))
    for entry in entries:
        if entry.part is not TABLES:
            yield Step(_removal_stage(entry), entry, partial(_remove, entry))


class _Planner:
    def __init__(self, work: Work, draft: Draft) -> None:
        self.work, self.draft = work, draft
        self.columns = defaultdict[Entry | None, list[Entry]](list)
        for entry in work.sound:
            if entry.part is COLUMNS and not entry.remove:
                self.columns[entry.table].append(entry)

    def steps(self) -> Iterator[Step]:
        work = self.work
        removed = [entry for entry in work.sound if entry.remove and entry.old]
        for entry in removed:
            # The run may copy its values somewhere else first.
            entry.is_late = entry.part in (TABLES, COLUMNS) and self.draft.run_names(entry.name)
        if new := [entry for entry in work.sound if entry.part is TABLES and entry.is_new and self._can_make(entry)]:
            yield Step(Stage.STRUCTURE, None, partial(self._create, new), "tables", is_retried=False)
        yield from removal_steps(removed)
        for entry in _callees_first([entry for entry in work.sound if not entry.remove]):
            is_changed_behaviour = entry.part.stage == Stage.BEHAVIOUR and entry.old
            stage = Stage.CHANGED_BEHAVIOUR if is_changed_behaviour else entry.part.stage
            yield Step(stage, entry, partial(self._save, entry), is_wanted=partial(_is_unsaved, entry))
            stage = Stage.TIGHTENING if entry.part is COLUMNS else Stage.LAST
            yield Step(stage, entry, partial(self._finish, entry), is_wanted=partial(_has_held, entry))
            if entry.part is TABLES and (entry.is_new or self.draft.is_file):
                yield Step(Stage.TIGHTENING, entry, partial(self._order, entry), is_wanted=partial(_exists, entry))

    def _can_make(self, table: Entry) -> bool:
        with self.work.attempt(table):
            # It may have the name of a table that was not matched because the caller cannot see it.
            for hidden in (each for each in room_snapshot(self.work.access).tables if each.name == table.name):
                require_read(self.work.access, hidden)
            parse(TableSpec, _settings(table, Directory(self.work.access)) | {"columns": []})
        for entry in self.work.entries if table.failed else ():
            entry.failed = entry.failed or entry.table is table
        return not table.failed

    def _create(self, tables: list[Entry], access: RoomAccess) -> None:
        """Whole if that works. Otherwise the columns that were left out have steps of their own, with own problems."""
        for choose in (_all_columns, _plain_columns):
            with suppress(Refusal), transaction.atomic():
                self._create_with({table: choose(self.columns[table]) for table in tables}, access)
                return
        self._create_with({table: [] for table in tables}, access)

    def _create_with(self, tables: dict[Entry, list[Entry]], access: RoomAccess) -> None:
        directory, specs = Directory(access), []
        for table, columns in tables.items():
            values = [_resolved(entry, _new_value(entry), directory) for entry in columns]
            values = [value | self._loosened(None, value) for value in values]
            specs.append(parse(TableSpec, _settings(table, directory) | {"columns": values}))
        stand_in(linked_ids(access, {column.table for spec in specs for column in spec.columns}))
        for (table, columns), made in zip(tables.items(), create_tables(access, specs), strict=True):
            table.thing_id = made.id
            for entry, column in zip(columns, made.columns, strict=True):
                entry.thing_id, entry.held = column.id, self._loosened(None, _new_value(entry))

    def _loosened(self, old: Object | None, value: Object) -> Object:
        return loosened(old, value) if self.draft.run else {}

    def _save(self, entry: Entry, access: RoomAccess) -> None:
        part, old = entry.part, entry.old_value
        if entry.is_new and part.has_namesakes and entry.table:
            self._wait_for_namesakes(entry)
        value = self._value(entry, access)
        asks_more = any(value.get(key) is not None for key in part.options)
        if old and not (entry.is_renamed or asks_more or part.differences(old, value)):
            return
        if entry.converts and entry.old and not self.work.rehearsal:
            journal.keep_values(self.work, entry.old)
        save = partial(part.save_stored if self.draft.is_file else part.save, access, entry.thing_id or None)
        held = self._loosened(old, value) if part is COLUMNS else part.held_back(old, value)
        if held:
            # If this is refused, saving the whole value tells all that is wrong.
            with suppress(Refusal), transaction.atomic():
                entry.thing_id, entry.held = str(save(value | held, entry.table_id)), held
                return
        entry.thing_id = str(save(value, entry.table_id))
        if entry.old and not (entry.is_structure or entry.is_renamed) and _is_as_before(entry, access):
            self.work.change.last_checks.pop(entry.thing_id, None)
            transaction.set_rollback(True)

    def _finish(self, entry: Entry, access: RoomAccess) -> None:
        value = self._value(entry, access)
        entry.part.finish(access, entry.thing_id, {key: value[key] for key in entry.held}, entry.table_id)

    def _value(self, entry: Entry, access: RoomAccess) -> Object:
        part, given = entry.part, _resolved(entry, entry.given, Directory(access))
        return part.merged(entry.old.value, given) if entry.old else part.defaults | part.completed(given)

    def _wait_for_namesakes(self, entry: Entry) -> None:
        """Entries of the same name are told apart by their order."""
        siblings = self.columns[entry.table] if entry.part is COLUMNS else self.draft.of(entry.part)
        for other in siblings[: siblings.index(entry)]:
            if (other.table, other.name, other.thing_id) == (entry.table, entry.name, ""):
                raise INVALID_REQUEST(_("An earlier one of this name could not be saved."))

    def _order(self, table: Entry, access: RoomAccess) -> None:
        order_columns(access, table.thing_id, [entry.thing_id for entry in self.columns[table]])


def _is_unsaved(entry: Entry) -> bool:
    """A new table is made with all but the keys that name its columns, and mostly with its columns."""
    if entry.is_new and entry.part is TABLES:
        return _exists(entry) and any(map(entry.given.get, _NAMING_COLUMNS))
    return not (entry.is_new and _exists(entry)) and (entry.table is None or _exists(entry.table))


def _exists(entry: Entry) -> bool:
    return bool(entry.thing_id)


def _has_held(entry: Entry) -> bool:
    return bool(entry.held)


def _is_as_before(entry: Entry, access: RoomAccess) -> bool:
    """A plan may spell a thing differently from how it is shown. Saving that should leave no new revision."""
    old, new = entry.old, read_things(refreshed(access), entry.part, [entry.thing_id]).get(entry.thing_id)
    return bool(old and new and (old.state, old.secrets) == (new.state, new.secrets))


def _reads_records(entry: Entry) -> bool:
    if entry.remove or not (entry.table or entry).old:
        return False
    old = entry.old_value
    if entry.part is TABLES:
        return bool(old and entry.given.get("unique_together") not in (None, old["unique_together"]))
    return entry.part is COLUMNS and (entry.converts or reads_records(old, entry.given))


def _resolved(entry: Entry, value: Object, directory: Directory) -> Object:
    verbatim = (entry.part.name_key, *entry.part.verbatim)
    return {key: each if key in verbatim else directory.with_ids(each) for key, each in value.items()}


def _settings(table: Entry, directory: Directory) -> Object:
    return _resolved(table, {key: each for key, each in table.given.items() if key not in _NAMING_COLUMNS}, directory)


def _new_value(column: Entry) -> Object:
    return {key: value for key, value in COLUMNS.completed(column.given).items() if key not in COLUMNS.options}


def _all_columns(columns: list[Entry]) -> list[Entry]:
    return columns


def _plain_columns(columns: list[Entry]) -> list[Entry]:
    """A formula may need a column that the plan has yet to add. Its later namesakes wait with it."""
    plain, waiting = [], set()
    for entry in columns:
        kind = COLUMN_TYPES.get(str(_new_value(entry).get("type")))
        if kind and kind.stored and entry.name not in waiting:
            plain.append(entry)
        else:
            waiting.add(entry.name)
    return plain


def _callees_first(entries: list[Entry]) -> list[Entry]:
    commands = {entry.name.lower(): entry for entry in entries if entry.part.kind == "command"}
    graph = {name: [each.lower() for each in called_in(entry.given)] for name, entry in commands.items()}
    try:
        order = [commands[name] for name in TopologicalSorter(graph).static_order() if name in commands]
    except CycleError:
        return entries
    return [*(entry for entry in entries if entry.part.kind != "command"), *order]


def _removal_stage(entry: Entry) -> Stage:
    return Stage.TIGHTENING if entry.is_late else entry.part.removal_stage


def _remove(entry: Entry, access: RoomAccess) -> None:
    assert entry.old
    entry.part.remove(access, entry.old)
    if entry.part is COLUMNS:
        COLUMNS.rename(access, entry.thing_id, entry.old.value["name"])


def _remove_tables(entry: Entry, together: list[Entry], access: RoomAccess) -> None:
    """Alone if that works, since a refusal is then its own. Tables that link to one another go together."""
    snapshot = room_snapshot(access)
    if entry.thing_id not in snapshot.table_ids:
        return
    managed_table(access, snapshot, entry.thing_id)
    try:
        with transaction.atomic():
            _delete([entry], access)
    except Refusal as refusal:
        try:
            _delete([each for each in together if each.thing_id in snapshot.table_ids], access)
        except Refusal:
            raise refusal from None


def _delete(tables: list[Entry], access: RoomAccess) -> None:
    stand_in(table.thing_id for table in tables)
    delete_tables(access, [table.thing_id for table in tables])
    for table in tables:
        TABLES.rename(access, table.thing_id, table.old_name or table.name)
