"""A backup is one tar file: a manifest with the secret key, a PostgreSQL dump, and the attachments."""

import io
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.base import CommandError
from django.db import connection
from psycopg.conninfo import make_conninfo

from config.environment import SECRET_KEY_FILE, SERVICES_FILE
from config.local.binaries import binaries
from config.local.files import write_whole

FORMAT = 1
_MANIFEST = "manifest.json"
_DUMP = "database.dump"
_ATTACHMENTS = "attachments/"
# A dump begins with the version of its format, which each of these releases raised.
_POSTGRESQL_BY_HEADER = {b"PGDMP\x01\x0f": 16, b"PGDMP\x01\x10": 17}


def write_backup(target: Path) -> None:
    # The file holds every secret, so only its owner may read it; and a failed backup must not replace a good one.
    with tempfile.TemporaryDirectory(dir=target.absolute().parent) as folder:
        dump, draft = Path(folder, _DUMP), Path(folder, "backup")
        _run("pg_dump", "--format=custom", f"--file={dump}")
        draft.touch(0o600)
        with draft.open("wb") as file:
            with tarfile.open(fileobj=file, mode="w") as archive:
                manifest = json.dumps({"format": FORMAT, "secret_key": settings.SECRET_KEY}).encode()
                archive.addfile(_entry(_MANIFEST, len(manifest)), io.BytesIO(manifest))
                with dump.open("rb") as content:
                    archive.addfile(_entry(_DUMP, dump.stat().st_size), content)
                # After the dump: a file is stored before any row names it, so each one that the dump names is here.
                for name in _stored_files():
                    # An upload that nothing used may be purged meanwhile.
                    with suppress(FileNotFoundError), default_storage.open(name) as stored:
                        archive.addfile(_entry(_ATTACHMENTS + name, stored.size), stored)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def restore_backup(source: Path) -> None:
    if connection.introspection.table_names():
        raise CommandError("This database is not empty. Restore into a new data directory or an empty database.")
    with tarfile.open(source) as archive, tempfile.TemporaryDirectory() as folder:
        if not {_MANIFEST, _DUMP} <= set(archive.getnames()):
            raise CommandError(f"{source} is not a Command Composer backup.")
        manifest = json.load(_content(archive, _MANIFEST))
        if manifest["format"] > FORMAT:
            raise CommandError(f"{source} was made by a later release of Command Composer.")
        with Path(folder, _DUMP).open("wb") as dump:
            shutil.copyfileobj(_content(archive, _DUMP), dump)
        _adopt_key(manifest["secret_key"])
        for entry in archive:
            if entry.isfile() and entry.name.startswith(_ATTACHMENTS):
                name = entry.name.removeprefix(_ATTACHMENTS)
                default_storage.delete(name)
                default_storage.save(name, File(archive.extractfile(entry), name))
        # Last, and all or nothing, so that a restore which fails can simply be run again.
        _load_dump(Path(folder, _DUMP))
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def _load_dump(dump: Path) -> None:
    try:
        # A role may not comment on an extension that another installed for it.
        _run("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", "--no-comments", str(dump))
    except CommandError as error:
        with dump.open("rb") as file:
            needed = _POSTGRESQL_BY_HEADER.get(file.read(7), 0)
        server = connection.get_database_version()[0]
        if server < needed or (needed and "in file header" in str(error)):
            raise CommandError(
                f"This backup needs PostgreSQL {needed} or later, both the server and pg_restore. "
                f"This server is {server}."
            ) from None
        raise


def _content(archive: tarfile.TarFile, name: str) -> IO[bytes]:
    content = archive.extractfile(name)
    if content is None:
        raise tarfile.ReadError(f"{name} is not a file.")
    return content


def _adopt_key(key: str) -> None:
    if not os.environ.get("COMPOSER_SECRET_KEY"):
        write_whole(settings.DATA_DIR / SECRET_KEY_FILE, key)
    elif key != settings.SECRET_KEY:
        raise CommandError(
            f"COMPOSER_SECRET_KEY cannot open this backup's secrets. Set it to secret_key in its {_MANIFEST}."
        )


def _entry(name: str, size: int) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode = size, 0o600
    return entry


def _stored_files(folder: str = "") -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in files)
    for name in folders:
        yield from _stored_files(f"{folder}{name}/")


def _run(tool: str, *arguments: str) -> None:
    """Run a PostgreSQL client: ours for our own server, and the operator's for theirs, so that versions match."""
    addresses = settings.DATA_DIR / SERVICES_FILE
    is_ours = addresses.exists() and "DATABASE_URL=" in addresses.read_text()
    program = binaries() / tool if is_ours else shutil.which(tool)
    if program is None:
        raise CommandError(f"{tool} is not on the PATH; install the client of your PostgreSQL server's version.")
    given = connection.get_connection_params()
    address = {name: value for name, value in given.items() if isinstance(value, str) or name == "port"}
    password = {"PGPASSWORD": address.pop("password")} if "password" in address else {}
    command = [str(program), f"--dbname={make_conninfo(**address)}", *arguments]
    result = subprocess.run(command, env={**os.environ, **password}, capture_output=True, text=True)
    if result.returncode:
        raise CommandError(" ".join(result.stderr.split()))
