import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from chatrooms.core.errors import Refusal
from chatrooms.jobs.models import Delivery
from chatrooms.tables.writes.pages.inbox import inbox_count
from chatrooms.tables.writes.requests import Hook
from tests.support.browser import check_accessibility, screenshot
from tests.support.tables import Sheet, column

SCRIPT = "<img src=x onerror=alert(1)>"


@pytest.fixture
def runs(cast):
    return f"/rooms/{cast.room.id}/runs"


@pytest.fixture
def leave(cast):
    """Two requests of the member's, which wait for the owner."""
    staff = Sheet(cast, "Staff", [column("Name")])
    staff.add({"Name": "王喆"})
    columns = [column("Reason"), column("Employee", "link", table="Staff"), column("Cover", "user")]
    sheet = Sheet(
        cast, "Leave", [*columns, column("From", "datetime"), column("Days", "integer")], member_access="write"
    )
    sheet.add({"Reason": "Moving house", "Days": 1})
    sheet.gate(approver_ids=[cast.owner.id])
    sheet.write({"Reason": SCRIPT, "Employee": 1, "Cover": cast.member.id, "From": "2026-03-01T09:30"}, by=cast.member)
    sheet.waiting = sheet.patch(1, {"Days": 4}, by=cast.member).json()["run_id"]
    return sheet


def test_from_the_log_to_a_run_and_its_undo(cast, shop, runs, visit):
    before = shop.state()
    with pytest.raises(Refusal):
        shop.order(cast.member, S1=99)
    shop.order(cast.member, S1=2, S2=1)
    page = visit(cast.owner, runs)
    expect(page.get_by_text("Short of S1")).to_be_visible()
    check_accessibility(page)
    screenshot(page, "runs")
    page.get_by_role("link", name="Script").first.click()
    expect(page.get_by_role("row", name=re.compile("Changed.*S1"))).to_contain_text("10 → 8")
    check_accessibility(page)
    screenshot(page, "run")
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("heading", name="Undo: Script")).to_be_visible()
    screenshot(page, "run-undo")
    assert shop.state() == before


def test_an_undo_that_conflicts_names_the_record(cast, shop, runs, visit):
    page = visit(cast.owner, f"{runs}/{shop.order(cast.owner, S1=2).run_id}", language="zh-hant")
    shop.products.patch(1, {"Stock": 1})
    page.get_by_role("button", name="復原").click()
    page.get_by_role("alertdialog").get_by_role("button", name="復原").click()
    expect(page.get_by_role("dialog", name="未復原任何內容")).to_contain_text("Products的「S1」: Stock")
    screenshot(page, "run-zh")


def test_approving_and_rejecting_in_the_inbox(cast, leave, visit):
    page = visit(cast.owner, "/inbox")
    cards = page.get_by_role("article")
    for text in (SCRIPT, "王喆", "2026-03-01 09:30"):
        expect(cards.first.get_by_role("cell", name=text)).to_be_visible()
    expect(cards.last).to_contain_text("1 → 4")
    check_accessibility(page)
    screenshot(page, "inbox")
    cards.last.get_by_role("button", name="Approve").click()
    expect(cards).to_have_count(1)
    cards.get_by_role("button", name="Reject").press("Enter")
    page.get_by_role("dialog").get_by_label("Reason").fill("Not that week")
    page.get_by_role("dialog").get_by_role("button", name="Reject").click()
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert leave.values("Days") == [4]

    page = visit(cast.member, "/inbox", language="zh-hant", dark=True)
    expect(page.get_by_text("Not that week")).to_be_visible()
    check_accessibility(page)
    screenshot(page, "notifications-zh")
    page.get_by_role("button", name="全部標為已讀").click()
    expect(page.get_by_role("button", name="全部標為已讀")).to_have_count(0)
    page.get_by_role("link", name="退回了").click()
    expect(page.get_by_role("heading", name="原本會變更的內容")).to_be_visible()
    screenshot(page, "run-rejected-zh")


def test_a_long_cards_buttons_need_no_scrolling(cast, notes, visit):
    notes.gate(approver_ids=[cast.owner.id])
    notes.bulk([{"Title": f"Note {n}"} for n in range(30)], by=cast.member)
    page = visit(cast.owner, "/inbox")
    expect(page.get_by_role("button", name="Approve")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("cell", name="Note 19")).not_to_be_in_viewport()
    screenshot(page, "inbox-long")


def test_an_approver_is_shown_changes_that_moved(cast, shop, runs, visit):
    shop.products.gate(approver_ids=[cast.owner.id], when="$row.Stock < 5")
    page = visit(cast.owner, f"{runs}/{shop.products.patch(1, {'Stock': 1}, by=cast.manager)['X-Run-Id']}")
    shop.products.patch(1, {"Stock": 20})
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("Look at them again.")).to_be_visible()
    expect(page.get_by_role("table")).to_contain_text("20 → 1")
    screenshot(page, "run-waiting")
    page.get_by_role("button", name="Approve").press("Enter")
    expect(page.get_by_role("heading", name="What changed")).to_be_visible()


def test_long_lists_load_in_parts(cast, notes, runs, visit):
    run_id = notes.bulk({"Title": f"t{n}"} for n in range(150))["X-Run-Id"]
    for _ in range(50):
        notes.write({})
    page = visit(cast.owner, runs)
    page.get_by_role("button", name="Show older runs").click()
    page.get_by_role("link", name="Add records to Notes").click()
    page.get_by_role("button", name="Show more changes").click()
    expect(page.get_by_role("cell", name="t149")).to_be_visible()
    assert page.url.endswith(run_id)


def test_a_run_shows_what_became_of_its_deliveries(cast, shop, runs, visit):
    run_id = shop.order(
        cast.owner, S1=1, hooks=(Hook("succeeded", "unhandled", {"name": "Tell the warehouse"}),)
    ).run_id
    Delivery.objects.filter(run_id=run_id).update(status="failed", attempts=8, result="It answered 500.")
    page = visit(cast.owner, f"{runs}/{run_id}")
    delivery = page.get_by_role("listitem").filter(has_text="Tell the warehouse")
    expect(delivery).to_contain_text("It answered 500. · 8 attempts")
    delivery.scroll_into_view_if_needed()
    screenshot(page, "run-deliveries")


def test_the_badge_counts_what_waits_and_what_is_unread(cast, leave):
    assert (inbox_count(cast.owner.id), inbox_count(cast.member.id)) == (2, 0)
    cast.owner.post(f"{cast.url}/runs/{leave.waiting}/approve")
    assert (inbox_count(cast.owner.id), inbox_count(cast.member.id)) == (1, 1)


def test_the_requester_withdraws(cast, leave, runs, signed_in):
    page = signed_in(cast.member).post(f"{runs}/{leave.waiting}/withdraw", follow=True)
    assert f"Withdrawn by {cast.member.username}." in page.text


def test_a_run_is_not_found_for_someone_who_may_not_see_it(cast, leave, runs, signed_in):
    other = signed_in(cast.person("other", joined=True))
    assert [other.get(f"{runs}/{leave.waiting}{part}").status_code for part in ("", "/card", "/effects")] == [404] * 3


def test_query_counts_do_not_grow(cast, leave, runs, signed_in):
    client = signed_in(cast.owner)

    def counts(rows):
        run_id = leave.bulk([{"Employee": 1, "Cover": cast.owner.id}] * rows, by=cast.member)["X-Run-Id"]
        for path in ("/inbox", runs, f"{runs}/{run_id}"):
            with CaptureQueriesContext(connection) as queries:
                assert client.get(path).status_code == 200
            yield len(queries)

    client.get(runs)  # The first request after a change of schema loads the room's commands' conditions.
    assert list(counts(1)) == list(counts(30))
