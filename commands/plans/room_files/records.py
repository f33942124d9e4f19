"""Loads an archive's records and attachments into the tables that have none."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from io import BufferedReader
from typing import IO, Any

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.plans import CANNOT_LOAD_RECORDS, NEEDS_APPROVAL
from chatrooms.core.errors.tables import IN_USE
from chatrooms.core.errors.transfer import UNREADABLE_FILE
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import WHOLE_DATA
from chatrooms.tables.attachments import upload_file
from chatrooms.tables.changes.stand_ins import stand_in
from chatrooms.tables.models import Attachment
from chatrooms.tables.schema.column_types import BadValue
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import fetch_column
from chatrooms.tables.writes.edits.initial_load import Load, load_tables
from chatrooms.tables.writes.engine.record_ids import last_record_id
from commands.plans.engine import writes
from commands.plans.engine.entries import Draft
from commands.plans.engine.work import Work
from commands.plans.parts.tables import COLUMNS, TABLES
from commands.plans.room_files import limits
from commands.plans.room_files.archive import Archive, file_path, open_member, records_path
from commands.plans.room_files.schemas import RecordsChange, TableRecords
from commands.plans.schemas import Object

_LARGEST_ID = 2**53
_SPARE_LINES = 1000


def plan_records(access: RoomAccess, archive: Archive) -> list[RecordsChange]:
    tables = {table.name: table for table in room_snapshot(access).tables}

    def has_records(name: str) -> bool:
        return name in tables and bool(fetch_column(f"SELECT 1 FROM {WHOLE_DATA.source(tables[name])} LIMIT 1"))

    return [
        RecordsChange(table=each.table, count=each.count, action="skip" if has_records(each.table) else "add")
        for each in archive.contents.tables
        if each.count
    ]


@dataclass
class RecordLoader:
    archive: Archive
    user_ids: Mapping[str, str]
    preview: bool
    loaded: list[SnapshotTable] = field(default_factory=list)
    _offsets: dict[str, int] = field(default_factory=dict)
    _files: dict[int, Object] = field(default_factory=dict)
    _stored_paths: list[str] = field(default_factory=list)

    def load(self, work: Work, draft: Draft, names: set[str], access: RoomAccess) -> None:
        """A record keeps its id, moved past any that its table has already given out."""
        if work.problems:
            return
        snapshot, described = room_snapshot(access), defaultdict[str, list[str]](list)
        for column in draft.of(COLUMNS):
            described[column.table_id] += [] if column.remove else [column.thing_id]
        entries = {each.table: (number, each) for number, each in enumerate(self.archive.contents.tables, start=1)}
        if unknown := names - {table.name for table in draft.of(TABLES) if not table.remove}:
            raise _mismatch(min(unknown))
        for name in sorted(names):
            self._refuse_surplus(*entries[name])
        self.loaded = [snapshot.get_table(name) for name in sorted(names)]
        stand_in((table.id for table in self.loaded), with_referrers=True)
        self._offsets = {table.id: last_record_id(table) for table in self.loaded}
        loads = [self._load(access, table, described[table.id], *entries[table.name]) for table in self.loaded]
        try:
            run_id = writes.write(work, self._offsets, partial(load_tables, access, loads, access.room_name, "plan"))
        except Refusal as refusal:
            if refusal.kind not in (NEEDS_APPROVAL, IN_USE):
                raise
            message = _("An approval rule or trigger here holds the records back. Import without them.")
            raise CANNOT_LOAD_RECORDS(message) from None
        writes.note_records(work, access, run_id, {})

    def discard_files(self) -> None:
        """Storage does not roll back."""
        for path in self._stored_paths:
            default_storage.delete(path)

    def _refuse_surplus(self, number: int, entry: TableRecords) -> None:
        """The limit was checked on what the archive says that it holds. Counting is far quicker than loading."""
        with open_member(self.archive.zip, self.archive.folder + records_path(number)) as member:
            deque(_record_lines(BufferedReader(member), entry, at_least=0), maxlen=0)  # type: ignore[type-var]

    def _load(
        self, access: RoomAccess, table: SnapshotTable, column_ids: list[str], number: int, entry: TableRecords
    ) -> Load:
        columns = [column for column in map(table.column, column_ids) if column.kind.stored]
        numbered = [column.id for column in columns if column.kind.numbered]
        if [column.name for column in columns] != entry.columns or len(numbered) != len(entry.counters):
            raise _mismatch(table.name)
        if any(column.kind.holds_files for column in columns):
            # Storing a file takes a query, and none can run while rows are being copied.
            noting = [self._storer(access) if column.kind.holds_files else _same for column in columns]
            for _row in self._rows(table, columns, noting, number, entry):
                pass
        rows = self._rows(table, columns, [self._reader(table, column) for column in columns], number, entry)
        return Load(table, columns, rows, dict(zip(numbered, entry.counters, strict=True)))

    def _rows(
        self,
        table: SnapshotTable,
        columns: list[SnapshotColumn],
        readers: list[Callable[[Any], Any]],
        number: int,
        entry: TableRecords,
    ) -> Iterator[list[Any]]:
        path, offset = records_path(number), self._offsets[table.id]
        with open_member(self.archive.zip, self.archive.folder + path) as member:
            for line_number, line in _record_lines(member, entry, at_least=entry.count):
                try:
                    yield _row(json.loads(line), offset, columns, readers)
                except (BadValue, Refusal) as error:
                    if isinstance(error, Refusal) and error.kind is CANNOT_LOAD_RECORDS:
                        raise
                    reason = str(error).replace("The body", _("The line"))
                    raise UNREADABLE_FILE(f"{table.name}, {path}:{line_number}: {reason}") from None

    def _reader(self, table: SnapshotTable, column: SnapshotColumn) -> Callable[[Any], Any]:
        if column.kind.numbered:
            return str
        if column.kind.holds_user:
            return self._user_id
        if column.kind.holds_files:
            return lambda numbers: json.dumps([self._files[number] for number in numbers]).decode()
        if column.kind.holds_link:
            return lambda value: self._linked_id(table, column, value)
        return lambda value: column.kind.read(value, column.rules)

    def _user_id(self, username: Any) -> str:
        if str(username) not in self.user_ids:
            raise BadValue(_("must be one of the archive's users"))
        return self.user_ids[str(username)]

    def _linked_id(self, table: SnapshotTable, column: SnapshotColumn, value: Any) -> int:
        if column.link_table_id not in self._offsets:
            message = _("{table}.{column} links to a table whose records are not being loaded. Import without records.")
            raise CANNOT_LOAD_RECORDS(message.format(table=table.name, column=column.name))
        return _record_id(value) + self._offsets[column.link_table_id]

    def _storer(self, access: RoomAccess) -> Callable[[Any], None]:
        known = range(1, len(self.archive.contents.files) + 1)

        def store(numbers: Any) -> None:
            if not isinstance(numbers, list) or not all(type(number) is int and number in known for number in numbers):
                raise BadValue(_("must be a list of the archive's files"))
            for number in numbers:
                self._files[number] = self._files.get(number) or self._store(access, number)

        return store

    def _store(self, access: RoomAccess, number: int) -> Object:
        path, name = self.archive.folder + file_path(number), self.archive.contents.files[number - 1]
        with open_member(self.archive.zip, path) as member:
            if self.preview:
                return {"name": name}
            file = UploadedFile(member, name, size=self.archive.zip.getinfo(path).file_size)
            stored = upload_file(access, file, is_used=True)
        self._stored_paths.append(Attachment.objects.get(id=stored.id).path)
        return stored.model_dump()


def _record_lines(member: IO[bytes], entry: TableRecords, at_least: int) -> Iterator[tuple[int, bytes]]:
    """Each with its number. An editor may have left blank lines, but not without end."""
    found = 0
    for number, line in enumerate(iter(partial(member.readline, limits.RECORD_MB * limits.MB), b""), start=1):
        is_record = not line.isspace()
        found += is_record
        if found > entry.count or number - found > entry.count + _SPARE_LINES:
            raise _mismatch(entry.table)
        if is_record:
            yield number, line
    if found < at_least:
        raise _mismatch(entry.table)


def _row(record: Any, offset: int, columns: list[SnapshotColumn], readers: list[Callable[[Any], Any]]) -> list[Any]:
    if not isinstance(record, list) or len(record) != len(columns) + 1:
        raise BadValue(_("A record is a list of its id and its values."))
    row: list[Any] = [None]
    try:
        row[0] = _record_id(record[0]) + offset
        for read, value in zip(readers, record[1:], strict=True):
            row.append(None if value is None else read(value))
    except BadValue as error:
        raise BadValue(error.about(columns[len(row) - 1].name if row[0] else "id")) from None
    return row


def _record_id(value: Any) -> int:
    if type(value) is not int or not 0 < value < _LARGEST_ID:
        raise BadValue(_("must be a record id"))
    return value


def _same(value: Any) -> Any:
    return value


def _mismatch(table_name: str) -> Refusal:
    return UNREADABLE_FILE(_("The records of {table} do not match the rest of the archive.").format(table=table_name))
