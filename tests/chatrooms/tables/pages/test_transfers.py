"""Long imports and exports are a worker's, and every import on a page ends with its Undo."""

from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone
from playwright.sync_api import expect

from chatrooms.jobs.models import LeaseRow
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.transfer.background.meter import Progress, progress_of
from chatrooms.tables.transfer.background.transfers import forget_old
from chatrooms.tables.transfer.models import Transfer
from tests.chatrooms.tables.pages.test_import_questions import choose
from tests.support.browser import look, session_client
from tests.support.program import wait_for
from tests.support.tables import column, ok

ROWS = 5500
LONG = "N,Note\n" + "".join(f"{n},{'word ' * 40}\n" for n in range(ROWS))


@pytest.fixture
def notes(sheet):
    return sheet("Notes", column("N", "integer"), column("Note"))


@contextmanager
def writes_held(table):
    with closing(connection.copy()) as other, other.cursor() as cursor:
        cursor.execute(f"BEGIN; LOCK {room_snapshot(table.by.access).table(table.id).relation} IN EXCLUSIVE MODE")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def count(table):
    return ok(table.by.get(f"{table.url}/records/count"))["count"]


def pages(table):
    return f"/rooms/{table.cast.room.id}/tables/{table.id}"


def send(table, text=LONG, by=None):
    file = SimpleUploadedFile("notes.csv", text.encode())
    return session_client(by or table.by).post(f"{pages(table)}/import", {"file": file})


def started(response):
    assert response.status_code == 302, response.text
    return Transfer.objects.get(id=response.url.rpartition("/")[2])


def wait_until_read(transfer):
    wait_for(lambda: (progress := progress_of(transfer.id)) and progress.total == progress.rows == ROWS)


def ended(transfer):
    return wait_for(Transfer.objects.filter(id=transfer.id).exclude(status="unfinished").first)


def test_a_long_import_outlives_its_tab_and_can_be_undone(cast, notes, open_table, visit, worker):
    page = open_table(notes, "/import")
    choose(page, LONG, "notes.csv")
    expect(page.get_by_text("To add: 5,500.")).to_be_visible()
    with writes_held(notes):
        page.get_by_role("button", name="Import", exact=True).dblclick()
        expect(page.get_by_text("Finishing…")).to_be_visible()
        look(page, "transfer-under-way")
        page.close()
        page = visit(cast.owner, f"/rooms/{cast.room.id}/tables")
        page.get_by_role("button", name="More").click()
        page.get_by_role("link", name="Imports and exports").click()
        expect(page.get_by_text("Under way")).to_be_visible()
        look(page, "transfers")
        page.get_by_role("link", name="notes.csv").click()
        expect(page.get_by_role("button", name="Stop")).to_be_visible()
    expect(page.get_by_text("Imported: 5,500 added")).to_be_visible()
    (run,) = ok(cast.owner.get(f"{cast.url}/runs"))["items"]
    assert (count(notes), run["source"]) == (ROWS, "page")

    page.goto("/inbox")
    page.get_by_role("link", name="The import of notes.csv has finished.").click()
    look(page, "transfer-done")
    page.get_by_role("button", name="Undo").click()
    with page.expect_navigation():
        page.get_by_role("alertdialog").get_by_role("button", name="Undo").click()
    assert count(notes) == 0
    assert not default_storage.exists(Transfer.objects.get(chatroom=cast.room).paths[0])


def test_a_stopped_import_writes_nothing_and_one_that_is_taken_over_writes_once(cast, notes, worker):
    with writes_held(notes):
        stopped = started(send(notes))
        wait_until_read(stopped)
        assert session_client(cast.owner).post(f"{stopped.url}/stop").status_code == 302
    with writes_held(notes):
        taken = started(send(notes))
        wait_until_read(taken)
        lease = LeaseRow.objects.filter(key=f"transfer:{taken.id}")
        first = lease.get().fence
        lease.update(expires_at=datetime.fromtimestamp(0, UTC))
        wait_for(lease.exclude(fence=first).exists)
    assert (ended(stopped).status, ended(taken).attempts, count(notes)) == ("stopped", 2, ROWS)
    assert not default_storage.exists(stopped.paths[0])


def test_a_long_import_that_fails_says_where(cast, notes, worker):
    failed = ended(started(send(notes, f"{LONG}many,x\n")))
    text = session_client(cast.owner).get(failed.url).text
    assert ("Row 5502" in text, "Nothing was changed." in text, count(notes)) == (True, True, 0)
    (told,) = ok(cast.owner.get("/private/notifications"))["items"]
    assert told["message"] == "notes.csv could not be imported."


def test_only_a_few_are_under_way_for_one_person(cast, notes, worker):
    with writes_held(notes):
        transfers = [started(send(notes)) for _ in range(3)]
        assert send(notes)["X-Refusal"] == "too_many_at_once"
        for each in transfers:
            session_client(cast.owner).post(f"{each.url}/stop")


def test_the_end_of_an_import_follows_its_approval(cast, notes):
    ok(cast.owner.put(f"{notes.url}/approval", {"approver_ids": [cast.manager.id]}))
    transfer, browser = started(send(notes, "N,Note\n1,a\n")), session_client(cast.owner)
    assert "Sent for approval." in browser.get(transfer.url).text
    ok(cast.manager.post(f"{cast.url}/runs/{transfer.run_id}/approve", {}))
    assert "Imported: 1 added" in browser.get(transfer.url).text


def test_a_long_export_is_kept_for_its_owner_while_they_may_read_the_table(cast, sheet, open_table, worker):
    table = sheet("Wide", *(column(f"C{place}", "integer") for place in range(50)))
    table.generate(4100, C0="n")
    page = open_table(table, f"/export?sort=-{table.column_ids['C0']}", person=cast.member)
    expect(page.get_by_text("Records to export: 4,100")).to_be_visible()
    look(page, "long-export")
    page.get_by_role("button", name="Make the file").dblclick()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    look(page, "long-export-done")
    lines = download.value.path().read_text(encoding="utf-8-sig").splitlines()
    assert download.value.suggested_filename == "Wide.csv"
    assert [line.split(",")[0] for line in lines] == ["C0", *map(str, range(4100, 0, -1))]

    transfer = Transfer.objects.get(chatroom=cast.room)
    assert progress_of(transfer.id) == Progress("exporting", 4100, 4100)
    assert session_client(cast.owner).get(f"{transfer.url}/file").status_code == 404
    ok(cast.owner.patch(table.url, {"member_access": "none"}))
    assert session_client(cast.member).get(f"{transfer.url}/file").status_code in (403, 404)
    forget_old()
    assert default_storage.exists(transfer.paths[0])
    Transfer.objects.filter(id=transfer.id).update(created_at=timezone.now() - timedelta(hours=25))
    forget_old()
    assert not default_storage.exists(transfer.paths[0])
