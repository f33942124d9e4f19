"""Old runs leave the log, and nothing that needs a run breaks."""

from datetime import UTC, datetime

import pytest

from chatrooms.core import lifetimes
from chatrooms.jobs.models import Delivery
from chatrooms.tables.writes.models import Approval, Run
from tests.chatrooms.tables.writes.feed.following import Follower
from tests.support.browser import session_client
from tests.support.lifetimes import age, sweep
from tests.support.tables import Sheet, column, ok, refused

FAR = datetime(2999, 1, 1, tzinfo=UTC)


@pytest.fixture
def notes(cast):
    return Sheet(cast, "Notes", [column("Title")], member_access="write")


@pytest.fixture
def runs(cast):
    return Run.objects.filter(room_id=cast.room.id)


def logged(cast):
    return [run["id"] for run in ok(cast.owner.get(f"{cast.url}/runs"))["items"]]


def undo(cast, run_id):
    return cast.owner.post(f"{cast.url}/runs/{run_id}/undo")


def test_old_runs_go_in_batches_and_what_reads_the_log_still_works(cast, notes, runs, monkeypatch):
    monkeypatch.setattr(lifetimes, "BATCH", 2)
    old = [notes.write({"Title": f"old {n}"})["X-Run-Id"] for n in range(5)]
    age(runs, "finished_at", 2)
    key = {"Idempotency-Key": "once"}
    younger = notes.write({"Title": "younger"}, headers=key)["X-Run-Id"]
    age(runs, "finished_at", 364)
    recent = notes.patch(1, {"Title": "edited"})["X-Run-Id"]
    sweep()
    assert logged(cast) == [recent, younger]
    assert "after 365 days" in refused(undo(cast, old[0]), 404, "not_found")["message"]
    refused(undo(cast, younger), 409, "not_undoable")
    assert notes.write({"Title": "younger"}, headers=key).json()["id"] == 6
    assert [each["run_id"] for each in ok(cast.owner.get(f"{notes.url}/records/1/history"))["items"]] == [recent]
    for page in ("messages", "runs", "history", f"tables/{notes.id}/records/2"):
        assert session_client(cast.owner).get(f"/rooms/{cast.room.id}/{page}").status_code == 200, page
    ok(undo(cast, recent))
    assert notes.values("Title") == [*(f"old {n}" for n in range(5)), "younger"]


def test_a_waiting_run_stays_until_it_is_decided_and_old_again(cast, notes, runs):
    notes.gate(approver_ids=[cast.member.id], on=["insert"])
    waiting = ok(notes.write({"Title": "asked"}), 202)["run_id"]
    age(runs, "finished_at", 400)
    sweep()
    ok(cast.member.post(f"{cast.url}/runs/{waiting}/approve"))
    sweep()
    assert (logged(cast), notes.values("Title")) == ([waiting], ["asked"])
    ok(cast.owner.post(f"{cast.url}/messages", {"text": "Thanks"}), 201)
    assert waiting in cast.owner.get(f"{cast.url}/messages").text
    age(runs, "finished_at", 400)
    sweep()
    assert (logged(cast), Approval.objects.filter(run_id=waiting).exists()) == ([], False)
    conversation = cast.owner.get(f"{cast.url}/messages").text
    assert ("Thanks" in conversation, waiting in conversation) == (True, False)
    assert session_client(cast.owner).get("/inbox").status_code == 200


def test_an_undo_can_be_undone_after_the_run_that_it_undid_has_gone(cast, notes, runs):
    first = notes.write({"Title": "a"})["X-Run-Id"]
    undoing = ok(undo(cast, first))["run_id"]
    age(runs.filter(id=first), "finished_at", 400)
    sweep()
    assert logged(cast) == [undoing]
    assert session_client(cast.owner).get(f"/rooms/{cast.room.id}/runs/{undoing}").status_code == 200
    ok(undo(cast, undoing))
    assert notes.values("Title") == ["a"]


def test_a_pending_delivery_keeps_its_run_and_the_run_that_it_made(cast, notes, runs):
    cause = notes.write({"Title": "cause"})["X-Run-Id"]
    message = Delivery.objects.create(room_id=cast.room.id, run_id=cause, handler="x", payload={}, due_at=FAR)
    effect = notes.write({"Title": "effect"})["X-Run-Id"]
    runs.filter(id=effect).update(idempotency_key=f"trigger:{message.id}:0")
    notes.write({"Title": "unrelated"})
    age(runs, "finished_at", 400)
    sweep()
    assert logged(cast) == [effect, cause]
    deliveries = Delivery.objects.filter(id=message.id)
    deliveries.update(status="delivered")
    sweep()
    assert (logged(cast), deliveries.exists()) == ([], False)


def test_a_feed_cursor_ends_only_if_it_has_missed_a_removed_run(cast, notes, runs):
    quiet = Sheet(cast, "Quiet", [column("Title")])
    from_the_start = Follower(cast, cast.owner)
    quiet.add({"Title": "only"})
    behind = Follower(cast, cast.owner)
    notes.add({"Title": "old"})
    caught_up = Follower(cast, cast.owner)
    age(runs, "finished_at", 400)
    sweep()
    assert not runs.exists()
    assert [refused(each.ask(), 410, "cursor_expired")["reason"] for each in (from_the_start, behind)] == ["age"] * 2
    assert caught_up.told() == []
    behind.start_now()
    from_the_start.cursor = ""
    notes.add({"Title": "new"})
    assert caught_up.told() == behind.told() == from_the_start.told() == [("insert", "Notes", 2)]
