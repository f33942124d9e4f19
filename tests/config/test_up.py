import socket
import tempfile
from pathlib import Path

import psutil
import psycopg
import pytest

from config.local.binaries import binaries
from config.local.process import Process
from tests.support.loopback import LoopbackServer
from tests.support.program import Api, Up, free_port, refusal_of, wait_for


def alive(processes):
    return [each for each in processes if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]


@pytest.fixture(scope="module")
def download():
    """The programs, in a cache of this module's own that PostgreSQL's user can enter."""
    with tempfile.TemporaryDirectory() as cache:
        Path(cache).chmod(0o755)
        prefix = Path(cache, binaries().parent.name)
        prefix.mkdir()
        (prefix / "bin").symlink_to(binaries())
        (prefix / ".installed").touch()
        yield prefix


@pytest.fixture(scope="module")
def up(tmp_path_factory, download):
    with Up(tmp_path_factory.mktemp("up"), COMPOSER_CACHE_DIR=str(download.parent)) as running:
        yield running


def test_a_second_up_on_one_data_directory_is_refused(up):
    assert "already running" in refusal_of("up", "--data-dir", up.data, "--port", free_port())
    assert up.healthy()


def test_a_taken_port_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in refusal_of("up", "--data-dir", tmp_path, "--port", taken.getsockname()[1])


class Neighbour(LoopbackServer):
    """Answers as another installation would."""

    def answer(self, request, exchange):
        exchange.send(200, b'{"database": true, "redis": true, "worker": true, "disk": true}')


def test_a_port_that_is_taken_during_start_up_is_refused(tmp_path):
    late = Up(tmp_path)
    Process.start(late)
    try:
        wait_for((late.data / "logs" / "postgres.log").exists, 60)
        with Neighbour(port=late.port):
            assert late.child.wait(120) == 1
    finally:
        late.stop()
    assert late.log.read_text() == f"Port {late.port} is taken or not allowed; choose another with --port.\n"


def test_a_web_process_with_no_addresses_says_what_to_set(tmp_path):
    assert "DATABASE_URL" in refusal_of("web", "--data-dir", tmp_path)


def test_a_failed_download_is_explained(tmp_path):
    settings = {"COMPOSER_CACHE_DIR": str(tmp_path / "cache"), "COMPOSER_CONDA_CHANNEL": (tmp_path / "none").as_uri()}
    line = refusal_of("up", "--data-dir", tmp_path / "data", "--port", free_port(), **settings)
    assert line.startswith("Could not download PostgreSQL and Valkey") and "DATABASE_URL" in line


@pytest.mark.parametrize("name", ["web", "postgres", "valkey"])
def test_a_child_that_dies_is_started_again(up, name):
    old = up.part(name)
    old.kill()
    wait_for(lambda: up.part(name) not in (None, old) and up.healthy(), 60)


def test_a_postgresql_that_returns_from_another_download_is_reindexed(up, download):
    with psycopg.connect(up.addresses["DATABASE_URL"]) as database:
        database.execute("UPDATE pg_database SET datcollversion = '1.0' WHERE datname = current_database()")
    (download / ".installed").touch()
    up.part("postgres").kill()
    wait_for(lambda: "rebuilding the indexes" in up.log.read_text() and up.healthy(), 60)


def test_up_recovers_from_kill_9_and_stops_cleanly(up):
    company = Api(up.url).post("/root/companies", {"name": "Kept"})
    orphans = up.family()
    up.kill()
    up.start()
    assert alive(orphans) == []
    assert company in Api(up.url).get("/root/companies")["items"]
    family = up.family()
    up.stop()
    assert (up.child.returncode, alive(family)) == (0, [])
    assert (up.data / "logs" / "postgres.log").read_text().rstrip().endswith("database system is shut down")
