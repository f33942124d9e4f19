"""Reads an upload: a room file alone, or a ZIP archive that holds one with its records."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import SEEK_END
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, is_zipfile

from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.transfer import UNREADABLE_FILE
from chatrooms.core.schemas import parse
from commands.plans.room_files import limits
from commands.plans.room_files.schemas import FORMAT, VERSIONS, Contents
from commands.plans.schemas import Object

ROOM = "room.json"
CONTENTS = "contents.json"

# RuntimeError is what `zipfile` raises for a password, or for a compression that it lacks.
_DAMAGE = (BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)


def records_path(number: int) -> str:
    return f"records/{number}.jsonl"


def file_path(number: int) -> str:
    return f"files/{number}"


@dataclass(frozen=True)
class Archive:
    zip: ZipFile
    contents: Contents
    folder: str


def open_upload(upload: IO[bytes]) -> tuple[Object, Archive | None]:
    """The room file's JSON, and the archive if that holds records."""
    zipped = is_zipfile(upload)
    upload.seek(0)
    if not zipped:
        return _room(_read_json(upload, _("The file"))), None
    limits.check_size(_("The archive"), upload.seek(0, SEEK_END), limits.ARCHIVE_MB)
    with _refusing_damage():
        packed = ZipFile(upload)
    limits.check_size(_("The unpacked archive"), sum(each.file_size for each in packed.infolist()), limits.UNPACKED_MB)
    # Unpacking an archive and packing it again often adds a folder around it.
    room_path = min((name for name in packed.namelist() if name.rpartition("/")[2] == ROOM), key=len, default=ROOM)
    folder = room_path.removesuffix(ROOM)
    with open_member(packed, room_path) as member:
        room = _room(_read_json(member, ROOM))
    if folder + CONTENTS not in packed.namelist():
        return room, None
    with open_member(packed, folder + CONTENTS) as member:
        contents = parse(Contents, _read_json(member, CONTENTS))
    limits.check_counts(sum(table.count for table in contents.tables), len(contents.files))
    return room, Archive(packed, contents, folder)


@contextmanager
def open_member(packed: ZipFile, path: str) -> Iterator[IO[bytes]]:
    if path not in packed.NameToInfo:
        raise UNREADABLE_FILE(_("The archive has no {path}.").format(path=path))
    with _refusing_damage(), packed.open(path) as member:
        yield member


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise UNREADABLE_FILE(_("The archive is damaged, or has a password. Export the room again.")) from None


def _read_json(stream: IO[bytes], name: str) -> Any:
    data = stream.read(limits.TEXT_MB * limits.MB + 1)
    limits.check_size(name, len(data), limits.TEXT_MB)
    try:
        return json.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UNREADABLE_FILE(_("{name} is not UTF-8 text, or a whole ZIP archive.").format(name=name)) from None
    except Refusal as refusal:
        raise UNREADABLE_FILE(refusal.message.replace("The body", name)) from None


def _room(value: Any) -> Object:
    if not isinstance(value, dict) or value.get("format") != FORMAT:
        raise UNREADABLE_FILE(_("This is not a room file. Choose a file that was exported from a room."))
    if value.get("version") not in VERSIONS:
        message = _("This installation reads version {version} of the room file format, and the file has another.")
        raise UNREADABLE_FILE(message.format(version=f"{VERSIONS[0]}–{VERSIONS[-1]}"))
    return value
