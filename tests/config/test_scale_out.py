"""Two web and two worker processes that share no folder, behind the nginx example, on PostgreSQL 15, Redis and S3."""

import json
import os
import ssl
import subprocess
import tempfile
import threading
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest
from websockets.sync.client import connect

from config.local.binaries import binaries
from config.local.postgres import Postgres
from config.local.process import Process
from tests.support import main_job
from tests.support.nginx import nginx_command
from tests.support.program import (
    PROGRAM,
    PROJECT,
    Api,
    Room,
    Up,
    clean_environment,
    free_port,
    listening,
    program,
    wait_for,
)

other_programs = partial(binaries, ("postgresql=15", "redis-server", "rclone"))
WAITING_WORKFLOW = "name: ask\nsteps:\n  - {id: ask, type: human_approval, parameters: {prompt: Go}}\n"


class OldestPostgres(Postgres):
    programs = staticmethod(other_programs)
    collation = ()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, scripted):
    folder = tmp_path_factory.mktemp("cluster")
    redis_port, s3_port, port, *web_ports = (free_port() for _ in range(5))
    with ExitStack() as cleanup:

        def run(name, command, port=None, **options):
            process = Process(name, command, folder / f"{name}.log", **options)
            cleanup.callback(process.kill)
            process.start()
            process.wait_until(lambda: port is None or listening(port))
            return process

        sockets = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        postgres = OldestPostgres(folder / "postgres", sockets, folder / "postgres.log", {"fsync": "off"})
        cleanup.callback(postgres.stop)
        postgres.start()
        redis = ["--bind", "127.0.0.1", "--port", str(redis_port), "--save", ""]
        run("redis", [other_programs() / "redis-server", *redis], redis_port)
        (folder / "s3" / "files").mkdir(parents=True)
        s3 = ["serve", "s3", folder / "s3", "--addr", f"127.0.0.1:{s3_port}", "--auth-key", "test-id,test-secret"]
        run("s3", [other_programs() / "rclone", *s3], s3_port)

        def environment(host):
            return clean_environment(
                DATABASE_URL=postgres.url,
                REDIS_URL=f"redis://127.0.0.1:{redis_port}",
                COMPOSER_DATA_DIR=str(folder / host),
                COMPOSER_SECRET_KEY="one key for every host, and long enough to sign tokens with",
                COMPOSER_PUBLIC_URL=f"https://localhost:{port}",
                COMPOSER_S3_BUCKET="files",
                COMPOSER_S3_ENDPOINT_URL=f"http://127.0.0.1:{s3_port}",
                AWS_ACCESS_KEY_ID="test-id",
                AWS_SECRET_ACCESS_KEY="test-secret",
                AWS_EC2_METADATA_DISABLED="true",
                PATH=f"{other_programs()}:{os.environ['PATH']}",
            )

        model = ["--model", "openai:scripted", "--model-url", scripted.base_url]
        subprocess.run([*PROGRAM, "prepare", *model], env=environment("admin"), check=True)
        workers = [run(f"worker{n}", [*PROGRAM, "worker"], env=environment(f"worker{n}")) for n in range(2)]
        webs = [run(f"web{n}", [*PROGRAM, "web", "--port", str(n)], n, env=environment(f"web{n}")) for n in web_ports]
        servers = "".join(f"server 127.0.0.1:{each};" for each in web_ports)
        run("nginx", nginx_command(folder, port, {"server web:8000 resolve;": servers}), port)
        tls = ssl.create_default_context(cafile=folder / "certificate.pem")
        api = Api(f"https://localhost:{port}", verify=tls).new_user()
        wait_for(lambda: api.http.get("/healthz").status_code == 200)
        yield SimpleNamespace(**locals())


def socket_of(cluster, room, address, **options):
    signature = cluster.api.post(f"/private/get_signature/{room.id}", {})["signature"]
    return connect(f"{address}/ws/custom-tables/composer?signature={signature}&client_id=tab", proxy=None, **options)


def frames_until(socket, event):
    frames = [json.loads(socket.recv(60))]
    while frames[-1]["event"] != event:
        frames.append(json.loads(socket.recv(60)))
    return frames


def test_a_turn_started_through_one_web_process_streams_from_the_other(cluster, scripted):
    room = Room(cluster.api)
    main_job.import_stock(room)
    gate = threading.Event()
    scripted.script(main_job.drafts_sell(text="Here it is.", gate=gate))
    first, second = cluster.web_ports
    body = {"client_id": "tab", "message": "sell"}
    chat = f"http://127.0.0.1:{first}{room.url}/commands/composer/chat"
    cluster.api.post(chat, body, headers={"X-Forwarded-Proto": "https"})
    with socket_of(cluster, room, f"ws://127.0.0.1:{second}") as socket:
        frames_until(socket, "connected")
        gate.set()
        frames = frames_until(socket, "turn_result")
    assert "".join(frame["text"] for frame in frames if frame["event"] == "token") == "Here it is."
    main_job.approve_and_sell(room)


def test_an_attachment_is_kept_in_the_bucket_and_in_a_backup(cluster, tmp_path):
    room = Room(cluster.api)
    room.add_table({"name": "Papers", "columns": [{"name": "File", "type": "attachment"}]})
    file = cluster.api.post(f"{room.url}/attachments", files={"file": ("note.txt", b"kept in S3")})
    (record,) = room.insert("Papers", [{"File": [file["id"]]}])
    url = f"{room.table_url('Papers')}/records/{record['id']}/attachments/{file['id']}"
    assert [cluster.api.http.get(url).content for _ in cluster.webs] == [b"kept in S3"] * 2
    assert [each.read_bytes() for each in (cluster.folder / "s3").rglob("*") if each.is_file()] == [b"kept in S3"]
    subprocess.run([*PROGRAM, "backup", cluster.folder / "backup"], env=cluster.environment("admin"), check=True)
    assert b"kept in S3" in (cluster.folder / "backup").read_bytes()

    # The way from an older PostgreSQL to the one that `up` and the Compose file run.
    assert program("restore", cluster.folder / "backup", "--data-dir", tmp_path / "data").returncode == 0
    with Up(tmp_path) as up:
        assert Api(up.url, cluster.api.username).http.get(url).content == b"kept in S3"


def test_a_backup_from_a_later_postgresql_says_which_it_needs(cluster):
    with psycopg.connect(cluster.postgres.url, autocommit=True) as operator:
        operator.execute("CREATE DATABASE empty")
    environment = cluster.environment("other") | {
        "DATABASE_URL": cluster.postgres.url.replace("/postgres?", "/empty?"),
        "COMPOSER_SECRET_KEY": "",
        "COMPOSER_S3_BUCKET": "",
    }
    command = [*PROGRAM, "restore", PROJECT / "tests" / "stored_data" / "0.2.0.backup"]
    (line,) = subprocess.run(command, env=environment, capture_output=True, text=True).stderr.splitlines()
    assert "needs PostgreSQL 17 or later" in line and "This server is 15" in line


def test_work_goes_on_when_one_web_process_and_one_worker_are_killed(cluster, scripted):
    with cluster.api.http.stream(
        "POST", "/api/chat", json={"prompt": "go", "workflowYamls": [WAITING_WORKFLOW]}
    ) as sse:
        frames = (json.loads(line[5:]) for line in sse.iter_lines() if line.startswith("data:"))
        run_id = next(frame for frame in frames if frame["type"] == "HUMAN_INPUT_REQUEST")["runId"]
    cluster.webs[0].kill()
    cluster.workers[0].kill()
    wait_for(lambda: all(cluster.api.http.get("/healthz").status_code == 200 for _ in range(4)))

    cluster.api.post("/api/workflows/resume", {"actorId": run_id, "runId": run_id, "stepId": "ask", "approved": True})
    assert "RUN_FINISHED" in cluster.api.http.get(f"/api/actors/{run_id}/events").text
    room = Room(cluster.api)
    main_job.import_stock(room)
    scripted.script(main_job.drafts_sell())
    with socket_of(cluster, room, f"wss://localhost:{cluster.port}", ssl=cluster.tls) as socket:
        socket.send(json.dumps({"message": "sell"}))
        assert frames_until(socket, "turn_result")[-1]["status"] == "awaiting_approval"
    main_job.approve_and_sell(room)
