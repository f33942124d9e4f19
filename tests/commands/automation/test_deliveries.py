"""Dropping what an undone run had queued, and a manager's hand on a room's deliveries."""

from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from chatrooms.jobs.outbox import attempts, claims
from chatrooms.tables.writes.models import Run
from tests.commands.automation.shop import invoke, ok
from tests.support.browser import look
from tests.support.program import wait_for
from tests.support.writing import error_of


@pytest.fixture
def logging(shop):
    """Adding an item and deleting one each write a line in the Log."""
    command = shop.log_command()
    shop.trigger(invoke(command, note="'added'"), name="Log additions")
    shop.trigger(invoke(command, note="'deleted'"), on="deleted", name="Log deletions")
    return shop


@pytest.fixture
def no_worker(_worker):
    _worker.kill()


def import_items(shop, count):
    file = SimpleUploadedFile("items.csv", ("Name,Qty\n" + "".join(f"n{n},{n}\n" for n in range(count))).encode())
    return ok(shop.cast.owner.upload(f"{shop.items['url']}/import", {"file": file}))["run_id"]


def undo(shop, run_id):
    return ok(shop.cast.owner.post(f"{shop.url}/runs/{run_id}/undo"))["run_id"]


def statuses(shop, run_id):
    return Counter(shop.deliveries.filter(run_id=run_id).values_list("status", flat=True))


def listed(shop, **query):
    return ok(shop.cast.owner.get(f"{shop.url}/deliveries", query))["items"]


def test_undoing_a_large_import_drops_what_has_not_started(cast, logging, worker):
    imported = import_items(logging, 20_000)
    ran = Run.objects.filter(room_id=cast.room.id, source="trigger")
    wait_for(ran.exists)
    undone = undo(logging, imported)
    wait_for(lambda: not logging.deliveries.filter(status="pending").exists())
    notes = Counter(inputs["note"] for inputs in ran.values_list("inputs", flat=True))
    assert notes["deleted"] == notes["added"] < 5_000
    expected = {"delivered": notes["added"], "dropped": 20_000 - notes["added"]}
    assert statuses(logging, imported) == statuses(logging, undone) == expected


def test_a_redo_queues_again_what_the_undo_dropped(logging, no_worker):
    imported = import_items(logging, 3)
    undone = undo(logging, imported)
    redone = undo(logging, undone)
    assert [statuses(logging, each) for each in (imported, undone, redone)] == [{"dropped": 3}] * 2 + [{"pending": 3}]
    retry = logging.cast.owner.post(f"{logging.url}/deliveries/{listed(logging, status='dropped')[0]['id']}/retry")
    assert error_of(retry) == (409, "delivery_not_failed")


def test_an_undo_that_is_refused_or_waits_drops_nothing(cast, logging, no_worker):
    imported = import_items(logging, 2)
    edit = cast.owner.patch(f"{logging.items['url']}/records/1", {"values": {"Qty": 9}})
    assert cast.owner.post(f"{logging.url}/runs/{imported}/undo").status_code == 409
    undo(logging, edit["X-Run-Id"])
    ok(cast.owner.put(f"{logging.items['url']}/approval", {"approver_ids": [cast.member.id]}))
    waiting = ok(cast.owner.post(f"{logging.url}/runs/{imported}/undo"), 202)["run_id"]
    assert statuses(logging, imported) == {"pending": 2}
    ok(cast.member.post(f"{logging.url}/runs/{waiting}/approve"))
    assert statuses(logging, imported) == {"dropped": 2}


def test_a_manager_lists_cancels_and_retries(cast, logging, no_worker, _worker):
    first, second = import_items(logging, 3), import_items(logging, 2)
    url = f"{logging.url}/deliveries"
    assert [(each["name"], each["run_id"]) for each in listed(logging)] == [("Log additions", second)] * 2 + [
        ("Log additions", first)
    ] * 3
    assert {each["record"] for each in listed(logging, run_id=second)} == {"n0", "n1"}
    assert ok(cast.owner.post(f"{url}/cancel", {"run_id": first})) == {"count": 3}
    one = listed(logging)[0]["id"]
    assert ok(cast.owner.post(f"{url}/{one}/cancel"))["result"] == f"Cancelled by {cast.owner.username}."
    assert error_of(cast.owner.post(f"{url}/{one}/cancel")) == (409, "delivery_not_pending")
    _worker.ensure_running()
    logging.settled()
    assert len(logging.rows(logging.log)) == 1
    assert ok(cast.owner.post(f"{url}/retry"), 202) == {"count": 0}
    ok(cast.owner.post(f"{url}/{one}/retry"), 202)
    assert ok(cast.owner.post(f"{url}/retry", {"status": "cancelled"}), 202) == {"count": 3}
    logging.settled()
    assert len(logging.rows(logging.log)) == len(listed(logging, status="delivered")) == 5


def test_cancelling_stops_a_claimed_batch_and_keeps_what_was_done(cast, logging, no_worker):
    imported = import_items(logging, 2)
    (lane,) = claims.due_lanes(cast.room.id)
    started, waiting = claims.claim(cast.room.id, lane, 2)
    outcomes = [attempts._attempt_unless_cancelled(started)]
    ok(cast.owner.post(f"{logging.url}/deliveries/cancel"))
    attempts.settle([*outcomes, attempts._attempt_unless_cancelled(waiting)])
    assert statuses(logging, imported) == {"delivered": 1, "cancelled": 1}
    assert len(logging.rows(logging.log)) == 1


def test_a_schedules_delivery_is_named_after_its_command(cast, shop, no_worker):
    spec = {"command_id": shop.log_command()["id"], "inputs": {"note": "'a'"}, "cron": "0 0 29 2 *"}
    payload = {"schedule_id": ok(cast.owner.post(f"{shop.url}/schedules", spec))["id"]}
    shop.deliveries.create(room_id=cast.room.id, handler="schedule", status="failed", payload=payload)
    assert [each["name"] for each in listed(shop, status="failed")] == ["Write log"]


def test_the_page(cast, logging, no_worker, visit):
    imported = import_items(logging, 3)
    page = visit(cast.owner, f"/rooms/{cast.room.id}/runs/{imported}")
    page.get_by_role("link", name="Cancel or retry").click()
    look(page, "deliveries")
    page.get_by_role("button", name="Cancel", exact=True).first.dblclick()
    expect(page.get_by_text("The delivery for Log additions was cancelled.")).to_be_visible()
    assert statuses(logging, imported) == {"pending": 2, "cancelled": 1}
    page.get_by_role("button", name="Cancel all").click()
    page.locator("#confirm").get_by_role("button", name="Cancel all").click()
    expect(page.get_by_text("2 deliveries were cancelled.")).to_be_visible()
    page.get_by_role("link", name="Show the whole room").click()
    page.get_by_role("link", name="Cancelled 3").click()
    look(page, "deliveries-cancelled")
    page.get_by_role("button", name="Retry all").click()
    page.locator("#confirm").get_by_role("button", name="Retry all").click()
    expect(page.get_by_text("3 deliveries are queued again.")).to_be_visible()
    assert statuses(logging, imported) == {"pending": 3}
