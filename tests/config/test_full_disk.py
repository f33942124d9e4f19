"""`up` on small disks that really fill."""

import errno
import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

import httpx
import psycopg
import pytest
from django.core.files.base import ContentFile
from django.db import connection

from chatrooms.core.storage.files import DiskStorage
from config.local.binaries import cache_directory
from config.local.files import LARGEST_LOG_BYTES, rotate_log
from tests.support.browser import session_client
from tests.support.disks import MB, NO_SMALL_DISKS, Disk, can_mount, on_small_disks
from tests.support.program import PROGRAM, Api, Room, Up, free_port, refusal_of, wait_for

SIZES = {"data": 400 * MB, "tmp": 100 * MB, "tablespace": 40 * MB}


@pytest.fixture(scope="module")
def folder():
    """Short, because sockets go into it."""
    if not can_mount():
        pytest.skip(NO_SMALL_DISKS)
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@pytest.fixture(scope="module")
def running(folder):
    settings = {"COMPOSER_CACHE_DIR": str(cache_directory()), "TMPDIR": str(folder / "tmp")}
    with Up(folder, program=on_small_disks(folder, SIZES, PROGRAM), **settings) as up:
        disks = {name: Disk(up, folder / name, size) for name, size in SIZES.items()}
        yield SimpleNamespace(up=up, api=Api(up.url).new_user(), **disks)


@pytest.fixture
def site(running):
    """Each test ends by freeing the space, after which all must be well with no help."""
    running.room = Room(running.api)
    running.room.add_table({"name": "Notes", "columns": [{"name": "Text", "type": "text"}]})
    yield running
    for name in SIZES:
        getattr(running, name).clear()
    wait_for(running.up.healthy, 60)
    running.room.insert("Notes", [{"Text": "There is room again."}])
    assert "Traceback" not in running.up.log.read_text()


def health(site):
    response = httpx.get(f"{site.up.url}/healthz", trust_env=False, timeout=30)
    return response.status_code, [part for part, is_well in response.json().items() if not is_well]


def upload(site, megabytes):
    return site.api.http.post(f"{site.room.url}/attachments", files={"file": ("scan.pdf", bytes(megabytes * MB))})


def error_of(response):
    return response.status_code, response.json()["detail"]["error"]


def write_until_refused(site):
    """The refusal, and how many records were acknowledged before it."""
    for saved in range(0, 400, 4):
        records = [{"values": {"Text": os.urandom(50_000).hex()}} for _ in range(4)]
        response = site.api.http.post(f"{site.room.table_url('Notes')}/records/bulk", json={"records": records})
        if not response.is_success:
            return response, saved
    pytest.fail("Every write was taken.")


def count(site):
    return site.api.get(f"{site.room.table_url('Notes')}/records/count")["count"]


def test_a_log_rotates_on_a_nearly_full_disk(site):
    site.data.fill(leaving=20 * MB)
    log = site.data.path / "logs" / "worker.log"
    os.truncate(log, LARGEST_LOG_BYTES)
    with log.open("a") as file:
        file.write("\nthe last line\n")
    wait_for(lambda: "is full, or nearly" in site.up.log.read_text())
    old = log.with_suffix(".old.log")
    wait_for(lambda: old.exists() and old.read_text() == "the last line\n")
    assert log.stat().st_size < MB
    assert health(site) == (503, ["disk"])
    site.room.insert("Notes", [{"Text": "Still taken."}])


def test_a_log_is_kept_whole_where_there_is_room(tmp_path):
    log = tmp_path / "web.log"
    log.touch()
    os.truncate(log, LARGEST_LOG_BYTES + 1)
    rotate_log(log)
    assert {each.name: each.stat().st_size for each in tmp_path.iterdir()} == {
        "web.log": 0,
        "web.old.log": LARGEST_LOG_BYTES + 1,
    }


def test_an_attachment_never_takes_the_last_space(site):
    site.data.fill(leaving=40 * MB)
    assert error_of(upload(site, 20)) == (503, "disk_full")
    assert not list(site.data.path.glob("attachments/*/*"))
    assert '"cause":"disk_full"' in (site.data.path / "logs" / "web.log").read_text()
    assert health(site) == (503, ["disk"])
    site.data.clear()
    assert upload(site, 20).is_success


def test_a_file_that_runs_out_of_space_halfway_is_removed(site, monkeypatch):
    monkeypatch.setattr("chatrooms.core.storage.files.free_bytes", lambda folder: SIZES["data"])
    site.tablespace.fill(leaving=MB)
    with pytest.raises(OSError) as raised:
        DiskStorage(site.tablespace.path / "files").save("scan", ContentFile(bytes(2 * MB)))
    assert (raised.value.errno, list((site.tablespace.path / "files").iterdir())) == (errno.ENOSPC, [])


@pytest.mark.parametrize("free_mb", [0, 5, 15])
def test_a_full_temporary_folder_is_named_wherever_an_upload_meets_it(site, free_mb):
    site.tmp.fill(leaving=free_mb * MB)
    assert error_of(upload(site, 10)) == (503, "disk_full")
    assert health(site) == (503, ["disk"])
    wait_for(lambda: site.tmp.free == free_mb * MB, 5)


def test_an_export_that_finds_no_room_says_so(site):
    site.room.insert("Notes", [{"Text": os.urandom(10_000).hex()} for _ in range(4)])
    site.tmp.fill()
    response = site.api.http.get(f"{site.room.table_url('Notes')}/export", params={"format": "xlsx"})
    assert error_of(response) == (503, "disk_full")


def test_a_full_disk_under_postgresql_alone_is_named(site):
    """As when the database is on another host, whose disk this one cannot measure."""
    (sockets,) = site.tmp.path.glob("command-composer-*")
    with psycopg.connect(host=str(sockets), user="composer", dbname="postgres", autocommit=True) as operator:
        (site.tablespace.path / "tables").mkdir()
        operator.execute(f"CREATE TABLESPACE small LOCATION '{site.tablespace.inside}/tables'")
        (table,) = operator.execute(
            "SELECT oid::regclass::text FROM pg_class WHERE relname = %s",
            [f"tbl_{site.room.tables['Notes'].replace('-', '')}"],
        ).fetchone()
        operator.execute(f"ALTER TABLE {table} SET TABLESPACE small")
        operator.execute("ALTER SYSTEM SET temp_tablespaces = small")
        operator.execute("SELECT pg_reload_conf()")
    site.tablespace.fill(leaving=MB)
    refusal, saved = write_until_refused(site)
    assert (error_of(refusal), count(site)) == ((503, "disk_full"), saved)
    assert health(site) == (503, ["disk"])


def test_a_disk_with_no_byte_left_loses_nothing_and_stops_nothing_for_good(site):
    site.room.insert("Notes", [{"Text": "Kept."}])
    site.data.fill()
    refusal, saved = write_until_refused(site)
    assert refusal.status_code == 503 and "disk is full" in refusal.json()["detail"]["message"]
    assert "disk" in health(site)[1]
    for name in ("postgres", "worker"):
        site.data.fill()
        if part := site.up.part(name):
            part.kill()
    wait_for(lambda: "The worker stopped" in site.up.log.read_text(), 60)
    site.data.clear()
    wait_for(site.up.healthy, 60)
    assert count(site) == 1 + saved


def test_admin_names_a_full_disk_too(cast):
    operator = session_client(cast.root)
    operator.raise_request_exception = False

    def no_room(execute, sql, *rest):
        refusal = "DO $$ BEGIN RAISE disk_full; END $$"
        return execute(refusal, None, *rest[1:]) if sql.startswith("INSERT") else execute(sql, *rest)

    with connection.execute_wrapper(no_room):
        form = {"name": "New", "time_zone": "UTC"}
        page = operator.post("/admin/core/company/add/", form, headers={"Accept": "text/html"})
    assert page.status_code == 503 and "disk is full" in page.text
    assert cast.anonymous.get("/healthz").json()["disk"], "A trial write shows that there is room again."


def test_up_on_a_disk_that_is_too_small_says_so_in_one_line(folder):
    small = on_small_disks(folder, {"data": 5 * MB}, PROGRAM)
    arguments = ["up", "--data-dir", folder / "data", "--port", free_port()]
    line = refusal_of(*arguments, program=small, COMPOSER_CACHE_DIR=str(cache_directory()))
    assert "the disk is full" in line
