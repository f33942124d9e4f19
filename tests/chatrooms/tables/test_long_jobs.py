"""Who waits for a long job, where, and what they are told. Each job here lasts until the test lets it go."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from playwright.sync_api import expect

from chatrooms.core.errors import Refusal
from chatrooms.tables import limits
from chatrooms.tables.long_jobs import long_jobs, stop_job
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.writes.edits import bulk
from chatrooms.tables.writes.models import Run
from tests.support.browser import screenshot
from tests.support.cast import Cast
from tests.support.environment import POSTGRES
from tests.support.long_jobs import GATE, running
from tests.support.program import wait_for
from tests.support.tables import column, ok, refused
from tests.support.writing import Script, at_once

MORE_THAN_THE_THREADS = 14


@pytest.fixture
def tables(sheet):
    items, notes = sheet("Items", column("Qty")), sheet("Notes", column("Text"))
    items.add({"Qty": "1"})
    return items, notes


def long_command(person, **options):
    script = Script(f"UPDATE <Items> SET <Items.Qty> = '2'; PERFORM pg_advisory_xact_lock_shared({GATE}, 0);")
    return running(lambda: script.run(person, **options))


def test_writers_behind_a_long_job_leave_the_room_free_and_each_write_once(cast, server, tables):
    (items, notes), client = tables, cast.owner.http(server)

    def add(number):
        headers = {"Idempotency-Key": f"key-{number}"} if number % 2 else {}
        if number == 0:
            return client.post(f"{items.url}/import", files={"file": ("items.csv", b"Qty\n100\n")})
        return client.post(f"{items.url}/records", json={"values": {"Qty": str(100 + number)}}, headers=headers)

    with ThreadPoolExecutor(MORE_THAN_THE_THREADS) as clients:
        with long_command(cast.owner):
            answers = [clients.submit(add, number) for number in range(MORE_THAN_THE_THREADS)]
            for _ in range(10):
                ok(client.post(f"{notes.url}/records", json={"values": {"Text": "a"}}), 201)
            assert not any(answer.done() for answer in answers)
        assert all(answer.result().is_success for answer in answers)
    assert sorted(map(int, items.values("Qty"))) == [2, *range(100, 100 + MORE_THAN_THE_THREADS)]
    assert not Run.objects.filter(room_id=cast.room.id, status="failed").exists()


def test_those_behind_a_type_change_leave_the_room_free(cast, server, tables, signed_in):
    (items, notes), client = tables, cast.owner.http(server)
    grid = f"/rooms/{cast.room.id}/tables/{items.id}"
    cookies = {name: each.value for name, each in signed_in(cast.owner).cookies.items()}
    client.cookies.update(cookies)
    requests = [
        lambda: client.get(f"{items.url}/records"),
        lambda: client.get(f"{items.url}/records/1"),
        lambda: client.get(f"{items.url}/export"),
        lambda: client.get(grid),
        lambda: client.post(f"{cast.url}/query", json={"query": {"from": "Items"}}),
        lambda: client.post(f"{items.url}/records", json={"values": {}}),
        lambda: client.patch(notes.url, json={"description": "Kept"}),
    ]
    with ThreadPoolExecutor(4 * len(requests)) as clients:
        with transaction.atomic():
            ok(items.change("Qty", type="integer"))
            answers = [clients.submit(request) for request in requests * 4]
            for _ in range(10):
                ok(client.get(f"{notes.url}/records"))
                ok(client.post(f"{notes.url}/records", json={"values": {"Text": "a"}}), 201)
            assert not [answer.result().text for answer in answers if answer.done()]
        assert {answer.result().status_code for answer in answers} == {200, 201}
    assert answers[1].result().json()["values"] == {"Qty": 1}


def test_a_dry_run_gives_way_to_a_write_and_says_so(cast, tables):
    items, _notes = tables
    with long_command(cast.member, dry_run=True) as trial:
        items.add({"Qty": "5"})
        (refusal,) = trial.result()
    assert (refusal.code, refusal.extra) == ("busy", {"gave_way": True})
    assert items.values("Qty") == ["1", "5"]


def test_neither_a_trial_nor_a_write_cancels_what_it_should_wait_for(cast, tables, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 1.3)
    for is_trial in (True, False):
        with long_command(cast.owner, dry_run=is_trial) as job, pytest.raises(Refusal, match="is running"):
            Script("DELETE FROM <Items>;").run(cast.member, dry_run=is_trial)
        assert job.result()[0].status == "succeeded"


def test_writes_go_on_during_an_imports_preview(cast, sheet, monkeypatch):
    makers = sheet("Makers", column("Name"))
    makers.add({"Name": "Acme"})
    columns = column("Code", unique=True), column("No", "autonumber"), column("Maker", "link", table="Makers")
    items, insert = sheet("Items", *columns), bulk._insert
    items.add({"Code": "c1"})

    def insert_and_wait(run, *arguments):
        counts = insert(run, *arguments)
        run.cursor.execute(f"SELECT pg_advisory_xact_lock_shared({GATE}, 0)")
        return counts

    def preview(**options):
        file = SimpleUploadedFile("items.csv", b"Code,Maker\n" + b"".join(b"c%d,Acme\n" % n for n in range(1200)))
        return cast.owner.upload(f"{items.url}/import", {"file": file, "preview": "true", **options})

    monkeypatch.setattr(bulk, "_insert", insert_and_wait)
    with running(lambda: preview(key="Code")) as job:
        assert ok(items.write({"Code": "c2"}), 201)["id"] == 2
        ok(makers.write({"Name": "Best"}), 201)
    report = ok(job.result()[0])
    assert (report["inserted"], report["updated"], len(report["changes"])) == (1199, 1, 1)
    assert items.values("Code") == ["c1", "c2"]
    assert refused(preview(), 409, "constraint_violation")["row"] == 3
    with running(lambda: preview(key="Code")) as job:
        ok(items.add_column("Note"), 201)
    assert refused(job.result()[0], 503, "busy")["gave_way"]


def test_whoever_waits_is_told_what_is_running_as_far_as_they_may_know(cast, tables, monkeypatch):
    items, _notes = tables
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0.4)
    with long_command(cast.owner):
        detail = refused(items.write({"Qty": "5"}), 503, "busy")
    assert detail["message"].startswith(f"A command (Items), started by {cast.owner.username}, is running.")
    ok(cast.owner.patch(items.url, {"member_access": "none"}))
    with long_command(cast.owner):
        (job,) = wait_for(lambda: long_jobs(cast.member.access))
    assert job.sentence == "A command is running."


def test_a_manager_stops_a_job_and_a_member_cannot(cast, tables, visit, signed_in):
    items, runs = tables[0], f"/rooms/{cast.room.id}/runs"
    with long_command(cast.member) as job:
        (found,) = wait_for(lambda: long_jobs(cast.member.access))
        assert signed_in(cast.member).post(f"{runs}/stop", {"job": found.id}).status_code == 403
        elsewhere = Cast()
        stranger = signed_in(elsewhere.owner).post(f"/rooms/{elsewhere.room.id}/runs/stop", {"job": found.id})
        assert stranger.status_code == 404
        page = visit(cast.owner, runs)
        expect(page.get_by_text(f"A command (Items), started by {cast.member.username}, is running.")).to_be_visible()
        screenshot(page, "long-job")
        page.get_by_role("button", name="Stop").click()
        page.get_by_role("alertdialog").get_by_role("button", name="Stop").click()
        expect(page.get_by_text("That job is no longer running.")).to_be_visible()
        (refusal,) = job.result()
    assert Run.objects.get(id=refusal.extra["run_id"]).error["error"] == "stopped"
    assert items.values("Qty") == ["1"]


def test_a_manager_stops_a_type_change(cast, tables):
    items, _notes = tables
    with psycopg.connect(POSTGRES.url) as reader, ThreadPoolExecutor(1) as thread:
        reader.execute(f"SELECT FROM {room_snapshot(cast.owner.access).table(items.id).relation}")
        change = thread.submit(at_once, [lambda: items.change("Qty", type="integer")])
        (job,) = wait_for(lambda: long_jobs(cast.manager.access))
        stop_job(cast.manager.access, job.id)
        refused(change.result()[0], 409, "stopped")
    assert (job.kind, items.values("Qty")) == ("structure", ["1"])
