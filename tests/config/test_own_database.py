"""An operator's own PostgreSQL: a role that is no superuser, a pooler in front, and a library that changes."""

import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

from config.local.binaries import binaries
from config.local.postgres import ROLE, Postgres
from config.local.process import Process
from tests.manual.pages import blocks, paste
from tests.support import main_job
from tests.support.program import PROJECT, Api, Room, Up, free_port, listening, program, refusal_of, wait_for

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
GREETING = "name: greet\nsteps:\n  - {id: greet, type: assign, parameters: {target: a, value: hello}}\n"


class OwnPostgres(Postgres):
    def sql(self, statement, database="postgres"):
        with psycopg.connect(self.url, dbname=database, autocommit=True) as superuser:
            cursor = superuser.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def url_for(self, role, database):
        return f"postgresql://{role}@/{database}?host={quote(str(self.sockets))}"


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    with tempfile.TemporaryDirectory() as sockets:
        server = OwnPostgres(folder / "postgres", Path(sockets), folder / "postgres.log", {"fsync": "off"})
        try:
            server.start()
            # The socket's folder is private, so whoever reaches it can be trusted.
            (server.directory / "pg_hba.conf").write_text("local all all trust\n")
            server.sql("SELECT pg_reload_conf()")
            # The manual's commands make the role shop, and its database of that name.
            (script,) = (block for block in blocks("operators/deployment.md", "sh") if "createdb" in block)
            path = f"{binaries()}:{os.environ['PATH']}"
            paste(
                "exec <<< $'word\\nword'\n", script.replace("composer", "shop"), PATH=path, PGHOST=sockets, PGUSER=ROLE
            )
            yield server
        finally:
            server.stop()


def variables(postgres, database, folder):
    """`prepare` and `restore` do not use Redis."""
    addresses = {"DATABASE_URL": postgres.url_for("shop", database), "REDIS_URL": f"unix://{folder}/none"}
    return {**addresses, "COMPOSER_DATA_DIR": str(folder), "PATH": f"{binaries()}:{os.environ['PATH']}"}


def test_a_role_that_lacks_rights_is_told_the_grants_that_it_needs(postgres, tmp_path):
    postgres.sql("CREATE DATABASE granted")
    postgres.sql("REVOKE TEMPORARY ON DATABASE granted FROM PUBLIC; GRANT CREATE ON DATABASE granted TO shop")
    settings = variables(postgres, "granted", tmp_path)
    line = refusal_of("prepare", **settings)
    grants = "GRANT TEMPORARY ON DATABASE granted TO shop; GRANT USAGE, CREATE ON SCHEMA public TO shop;"
    assert line.endswith(grants)
    backup = PROJECT / "tests" / "stored_data" / "0.2.0.backup"
    assert refusal_of("restore", backup, **settings) == line
    postgres.sql(grants, "granted")
    for command in (["restore", backup], ["prepare"]):
        assert program(*command, **settings).stderr == ""


def test_a_database_that_cannot_be_used_is_refused_with_the_cause(postgres, tmp_path):
    assert 'database "absent" does not exist' in refusal_of("prepare", **variables(postgres, "absent", tmp_path))
    postgres.sql("CREATE DATABASE latin OWNER shop ENCODING LATIN1 LOCALE_PROVIDER libc LOCALE 'C' TEMPLATE template0")
    assert "create it with UTF8" in refusal_of("prepare", **variables(postgres, "latin", tmp_path))


def test_prepare_reindexes_when_text_sorts_in_another_way(postgres, tmp_path):
    settings = variables(postgres, "shop", tmp_path)
    words = "SELECT letter || n FROM unnest('{a,ä,b,o,ö,z}'::text[]) letter, generate_series(1, 300) n"
    postgres.sql(f"SET ROLE shop; CREATE TABLE words (word text UNIQUE); INSERT INTO words {words}", "shop")
    # Swedish puts ä and ö last, so the index is now out of order, as it can be under another ICU.
    postgres.sql("UPDATE pg_database SET datlocale = 'sv', datcollversion = '1.0' WHERE datname = 'shop'")
    lost = "SELECT word FROM words w WHERE NOT EXISTS (SELECT FROM words WHERE word = w.word OFFSET 0)"

    def lost_words():
        with psycopg.connect(postgres.url, dbname="shop", options="-c enable_seqscan=off") as reader:
            return [word for (word,) in reader.execute(lost)]

    twin = lost_words()[0]
    postgres.sql(f"INSERT INTO words VALUES ('{twin}')", "shop")
    assert "words_word_key has let duplicates in" in program("prepare", **settings).stdout
    postgres.sql("DELETE FROM words WHERE ctid = (SELECT max(ctid) FROM words)", "shop")
    assert "rebuilding the indexes" in program("prepare", **settings).stdout
    assert lost_words() == []
    assert program("prepare", **settings).stdout == ""


def start_pgbouncer(postgres, database, cleanup):
    folder, port = Path(cleanup.enter_context(tempfile.TemporaryDirectory())), free_port()
    folder.chmod(0o755)
    (folder / "users").write_text('"shop" ""\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n{database} = host={postgres.sockets}\n"
        f"[pgbouncer]\npool_mode = session\ndefault_pool_size = 42\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
        f"unix_socket_dir =\nauth_type = trust\nauth_file = {folder}/users\n"
    )
    user = ["--user", "nobody"] if os.geteuid() == 0 else []
    pooler = Process("PgBouncer", [PGBOUNCER, *user, folder / "pgbouncer.ini"], folder / "log")
    cleanup.callback(pooler.kill)
    pooler.start()
    pooler.wait_until(lambda: listening(port))
    return f"postgresql://shop@127.0.0.1:{port}/{database}"


@pytest.mark.skipif(not PGBOUNCER, reason="pgbouncer is not installed")
def test_everything_works_through_pgbouncer_in_session_mode(postgres, scripted, tmp_path):
    postgres.sql("CREATE DATABASE pooled OWNER shop")
    with ExitStack() as cleanup:
        settings = {"DATABASE_URL": start_pgbouncer(postgres, "pooled", cleanup), "PATH": f"{binaries()}:/usr/bin"}
        model = ["--model", "openai:scripted", "--model-url", scripted.base_url]
        up = cleanup.enter_context(Up(tmp_path, *model, **settings))
        room = Room(Api(up.url).new_user())
        main_job.do_main_job(room, scripted)
        run = room.api.http.post("/api/chat", json={"prompt": "go", "workflowYamls": [GREETING]})
        assert "RUN_FINISHED" in run.text

        names = "Name\nJosé García\n" + "".join(f"Person {n}\n" for n in range(60_000))
        room.add_table({"name": "People", "columns": [{"name": "Name", "type": "text"}]})
        room.api.post(f"{room.table_url('People')}/import", files={"file": ("people.csv", names.encode())})

        def is_found_and_indexed():
            assert [each["Name"] for each in room.records("People", search="garcia")] == ["José García"]
            return postgres.sql("SELECT 1 FROM pg_indexes WHERE indexname ^@ 'search_'", "pooled")

        wait_for(is_found_and_indexed)
        assert program("backup", tmp_path / "backup", "--data-dir", up.data, **settings).stderr == ""
        asked = "from chatrooms.tables.sql import fetch_row; print(fetch_row('SHOW jit'))"
        assert program("shell", "-v0", "-c", asked, "--data-dir", up.data, **settings).stdout == "('off',)\n"

    postgres.sql("CREATE DATABASE restored OWNER shop")
    assert program("restore", tmp_path / "backup", **variables(postgres, "restored", tmp_path / "new")).stderr == ""
    assert postgres.sql("SELECT 1 FROM pg_indexes WHERE indexname ^@ 'search_'", "restored")
