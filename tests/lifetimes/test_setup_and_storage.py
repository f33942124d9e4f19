import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from chatrooms.core import lifetimes
from chatrooms.core.models import Lifetime, Notification
from tests.support.browser import look, session_client
from tests.support.cast import Cast
from tests.support.lifetimes import age
from tests.support.tables import Sheet, column, ok, refused

SUGGESTED = {name: kind.suggested_days for name, kind in lifetimes.KINDS.items()}


@pytest.fixture
def upgraded():
    Lifetime.objects.all().delete()
    yield
    lifetimes.choose(SUGGESTED)


def notify(cast, *ages):
    for days in ages:
        made = Notification.objects.create(user=cast.owner.user, chatroom=cast.room, kind="x", message=str(days))
        age(Notification.objects.filter(id=made.id), "created_at", days)


def notified(cast):
    return [each["message"] for each in ok(cast.owner.get("/private/notifications"))["items"]]


def test_a_new_installation_has_the_suggested_lifetimes():
    assert lifetimes.chosen_days() == SUGGESTED


def test_a_backlog_is_left_for_later_sweeps(cast, monkeypatch):
    lifetimes.remove_expired()
    notify(cast, 95, 94, 93, 89)
    monkeypatch.setattr(lifetimes, "BATCH", 2)
    monkeypatch.setattr(lifetimes, "SECONDS_FOR_A_KIND", 0)
    lifetimes.remove_expired()
    assert notified(cast) == ["89", "93"]
    lifetimes.remove_expired()
    assert notified(cast) == ["89"]


def test_only_the_operator_chooses_and_bad_days_change_nothing(cast, upgraded):
    assert session_client(cast.manager).post("/setup/lifetimes", SUGGESTED).status_code == 403
    for days in ("0", "-1", "6", "1.5", "a year", "9" * 30):
        assert session_client(cast.root).post("/setup/lifetimes", SUGGESTED | {"runs": days}).status_code == 422
    assert lifetimes.chosen_days() == {}


def test_storage_counts_this_room_alone_and_is_for_its_managers(cast, sheet):
    Sheet(Cast(), "Elsewhere", [column("Text")]).add({"Text": "x"})
    small, large, gone = (sheet(name, column("Text")) for name in ("Small", "Large", "Gone"))
    small.add({"Text": "x"})
    large.generate(2000, Text="repeat('x', 500)")
    ok(cast.owner.delete(gone.url), 204)
    ok(cast.owner.upload(f"{cast.url}/attachments", {"file": SimpleUploadedFile("a.txt", b"12345")}), 201)
    notify(cast, 1, 2)
    shown = ok(cast.owner.get(f"{cast.url}/storage"))
    assert [table["name"] for table in shown["tables"]] == ["Large", "Small"]
    assert 1_000_000 < shown["tables"][0]["bytes"] < shown["bytes"] < 2_000_000
    assert shown["files"] == {"count": 1, "bytes": 5}
    assert {each["kind"]: (each["count"], each["bytes"] > 0, each["days_kept"]) for each in shown["expiring"]} == {
        "runs": (1, True, 365),
        "notifications": (2, True, 90),
        "deleted_tables": (1, True, 90),
        "workflow_runs": (0, False, 90),
        "threads": (0, False, 180),
    }
    refused(cast.member.get(f"{cast.url}/storage"), 403, "forbidden")


def test_nothing_goes_until_the_operator_chooses_and_then_managers_see_it(cast, sheet, upgraded, visit):
    sheet("Orders", column("Text")).add({"Text": "x"})
    notify(cast, 1000, 20)
    lifetimes.remove_expired()
    assert notified(cast) == ["20", "1000"]
    page = visit(cast.root, "/setup")
    step = page.get_by_role("listitem").filter(has_text="Choose how long things are kept")
    expect(step).to_contain_text("Until you choose")
    step.get_by_role("button").click()
    page.get_by_label("Notifications").fill("21")
    page.get_by_label("Deleted tables").fill("7")
    page.get_by_label("Workflow runs").fill("")
    look(page, "lifetimes")
    page.get_by_role("button", name="Save").click()
    expect(step).to_contain_text("Notifications: 21 days · Deleted tables: 30 days · Runs: 365 days")
    lifetimes.remove_expired()
    assert notified(cast) == ["20"]
    page = visit(cast.owner, f"/rooms/{cast.room.id}/members")
    page.get_by_role("link", name="Storage").click()
    expect(page.get_by_role("listitem").filter(has_text="Workflow runs")).to_contain_text("For ever")
    look(page, "storage")
