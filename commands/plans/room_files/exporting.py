"""Exports a room as it stands at one moment."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import BufferedWriter
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, Any
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.files.storage import default_storage
from django.db import OperationalError, transaction
from django.http import FileResponse
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors.common import BUSY
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.downloads import download
from chatrooms.expressions import WHOLE_DATA
from chatrooms.tables.models import Attachment, Counter
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import execute, fetch_column, sqlstate
from chatrooms.tables.transfer.exports.streaming import streamed_rows
from commands.plans.room_files import archive, limits
from commands.plans.room_files.describing import describe_room
from commands.plans.room_files.schemas import Contents, TableRecords

_SERIALIZATION_FAILURE = "40001"
_ATTEMPTS = 20


def export_room(access: RoomAccess, *, records: bool = False) -> FileResponse:
    """The file is made on disk first, so that a slow download holds no connection and no lock."""
    access.require_manager()
    file = TemporaryFile()  # noqa: SIM115 - The response closes it.
    with _one_moment(access) as access:
        text = json.dumps(describe_room(access), indented=True)
        limits.check_size(archive.ROOM, len(text), limits.TEXT_MB)
        packer = _Packer(access, file, text) if records else None
    if packer:
        packer.finish()
    else:
        file.write(text)
    return download(file, access.room_name, "room.zip" if records else "room.json", "application/octet-stream")


@contextmanager
def _one_moment(access: RoomAccess) -> Iterator[RoomAccess]:
    """Writers go on meanwhile. Schema changes wait, because a rewritten table would look empty from here."""
    for _attempt in range(_ATTEMPTS):
        with transaction.atomic():
            execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            if _hold_schema(access):
                yield refreshed(access)
                return
            transaction.set_rollback(True)
    raise BUSY(_("The room was being changed. Try again in a moment."))


def _hold_schema(access: RoomAccess) -> bool:
    """False if it had to wait for a change, which this transaction is too old to see."""
    try:
        execute("SELECT FROM core_chatroom WHERE id = %s FOR SHARE", [access.room_id])
    except OperationalError as error:
        if sqlstate(error) == _SERIALIZATION_FAILURE:
            return False
        raise
    return True


def _refuse_too_many(tables: Iterable[SnapshotTable]) -> None:
    """Counted first, since packing that many records takes far longer than counting them."""
    records = 0
    for table in tables:
        some = f"SELECT FROM {WHOLE_DATA.source(table)} LIMIT {limits.RECORDS + 1}"
        records += fetch_column(f"SELECT count(*) FROM ({some}) records")[0]
        limits.check_counts(records=records)


class _Packer:
    """Writes the records at once. Attachments never change, so `finish` adds them after the transaction."""

    def __init__(self, access: RoomAccess, file: IO[bytes], room_text: bytes) -> None:
        self.file, self.snapshot = file, room_snapshot(access)
        self.zip = ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1)
        self.usernames = dict(User.objects.filter(company=access.company_id).values_list("id", "username"))
        self.users: set[str] = set()
        self.file_numbers: dict[str, int] = {}
        self.tables: list[TableRecords] = []
        _refuse_too_many(self.snapshot.tables)
        self.zip.writestr(archive.ROOM, room_text)
        for table in sorted(self.snapshot.tables, key=lambda table: table.name):
            self._add_table(table)

    def finish(self) -> None:
        attachments = Attachment.objects.in_bulk(list(self.file_numbers))
        files = [attachments[UUID(file_id)] for file_id in self.file_numbers]
        for number, attachment in enumerate(files, start=1):
            with default_storage.open(attachment.path) as source, self._member(archive.file_path(number)) as member:
                copyfileobj(source, member)
        contents = Contents(tables=self.tables, users=sorted(self.users), files=[each.name for each in files])
        with self._member(archive.CONTENTS) as member:
            member.write(json.dumps(contents, indented=True))
        self.zip.close()

    @contextmanager
    def _member(self, path: str) -> Iterator[IO[bytes]]:
        with self.zip.open(path, "w", force_zip64=True) as member:
            yield member
        limits.check_size(_("The archive"), self.file.tell(), limits.ARCHIVE_MB)
        unpacked = sum(each.file_size for each in self.zip.infolist())
        limits.check_size(_("The unpacked archive"), unpacked, limits.UNPACKED_MB)

    def _add_table(self, table: SnapshotTable) -> None:
        columns = table.stored_columns
        last = dict(Counter.objects.filter(column__table=UUID(table.id)).values_list("column", "last"))
        counters = [last[column.id] for column in columns if column.kind.numbered]
        entry = TableRecords(table=table.name, columns=[each.name for each in columns], count=0, counters=counters)
        self.tables.append(entry)
        writers = [int, *map(self._writer, columns)]
        subject = _("A record of {table}").format(table=table.name)
        names = ", ".join(["id", *(each.id for each in columns)])
        query = f"SELECT {names} FROM {WHOLE_DATA.source(table)} ORDER BY id"
        with (
            self._member(archive.records_path(len(self.tables))) as member,
            BufferedWriter(member) as lines,
            streamed_rows(self.snapshot, query) as rows,
        ):
            for row in rows:
                line = json.dumps([None if v is None else write(v) for write, v in zip(writers, row, strict=True)])
                entry.count += 1
                limits.check_size(subject, lines.write(line + b"\n"), limits.RECORD_MB)
                limits.check_counts(files=len(self.file_numbers))

    def _writer(self, column: SnapshotColumn) -> Callable[[Any], Any]:
        if column.kind.holds_user:
            return self._username
        if column.kind.holds_files:
            return self._numbers
        return lambda value: column.kind.as_json(value, column.rules)

    def _username(self, user_id: UUID) -> str | None:
        """None for someone who has since been deleted."""
        if username := self.usernames.get(user_id):
            self.users.add(username)
        return username

    def _numbers(self, cell: str) -> list[int]:
        return [self.file_numbers.setdefault(file["id"], len(self.file_numbers) + 1) for file in json.loads(cell)]
