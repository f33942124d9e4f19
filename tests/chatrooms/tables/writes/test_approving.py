"""What an approver is given to decide with, and is told afterwards."""

from django.core.files.uploadedfile import SimpleUploadedFile

from chatrooms.core.models import Membership
from tests.access.sales import set_rules
from tests.support.definitions import command, given, step
from tests.support.forms import Page
from tests.support.tables import column, ok


def test_a_waiting_file_is_for_its_sender_and_approver_and_not_from_a_hidden_column(cast, sheet, signed_in):
    claims = sheet("Claims", column("Receipt", "attachment"), column("Private", "attachment"), member_access="write")
    approver, other = cast.person("approver", joined=True), cast.person("other", joined=True)
    claims.gate(approver_ids=[approver.id])
    ok(set_rules(claims, columns={"Private": {"read": "false"}}))
    receipt, private = (
        ok(cast.owner.upload(f"{cast.url}/attachments", {"file": SimpleUploadedFile(name, name.encode())}), 201)["id"]
        for name in ("receipt", "private")
    )
    run_id = claims.write({"Receipt": [receipt], "Private": [private]}).json()["run_id"]
    run, browser = f"/rooms/{cast.room.id}/runs/{run_id}", signed_in(approver)

    for page in (run, f"{run}/card"):
        links = Page(browser.get(page).text, page).links
        assert [link for link in links if "/files/" in link] == [f"{run}/files/{receipt}"]
    assert browser.get(f"{run}/files/{receipt}").getvalue() == b"receipt"
    assert browser.get(f"{run}/files/{private}").status_code == 404
    assert signed_in(cast.owner).get(f"{run}/files/{private}").getvalue() == b"private"
    assert signed_in(other).get(f"{run}/files/{receipt}").status_code == 404
    ok(approver.post(f"{cast.url}/runs/{run_id}/reject", {}))
    assert browser.get(f"{run}/files/{receipt}").status_code == 404


def test_the_total_that_made_an_order_wait_is_shown_to_those_who_see_all_that_it_sums(cast, sheet, signed_in):
    orders = sheet("Orders", column("Name"))
    lines = sheet("Lines", column("Order", "link", table="Orders"), column("Amount", "decimal"))
    rollup = {"table": "Lines", "link": "Order", "function": "sum", "column": "Amount"}
    ok(cast.owner.post(f"{orders.url}/columns", column("Total", "computed", rollup=rollup)), 201)
    approver = cast.person("approver", joined=True)
    orders.gate(approver_ids=[approver.id], when="$row.Total > 100")
    request = command(
        step("insert", name="order", table="Orders", values={"Name": "'Tea'"}),
        *(step("insert", table="Lines", values={"Order": "$order", "Amount": each}) for each in ("70", "53.5")),
    )
    saved = ok(cast.owner.post(f"{cast.url}/commands", request), 201)
    run_id = ok(cast.member.post(f"{cast.url}/commands/{saved['id']}/execute", {"inputs": {}}), 202)["run_id"]
    run, browser = f"/rooms/{cast.room.id}/runs/{run_id}", signed_in(approver)
    total = '<td data-column="Total" class="number"><span>123.50</span>'

    assert all(total in browser.get(page).text for page in (run, f"{run}/card"))
    assert ok(approver.get(f"{cast.url}/runs/{run_id}"))["effects"][0]["after"] == {"Name": "Tea"}
    for table, rules in (
        (lines, {"read": "$row.Amount < 60"}),
        (lines, {"columns": {"Amount": {"read": "false"}}}),
        (orders, {"columns": {"Total": {"read": "false"}}}),
    ):
        ok(set_rules(table, **rules))
        card = browser.get(f"{run}/card").text
        assert "Tea" in card and "123.5" not in card
        assert total in signed_in(cast.owner).get(f"{run}/card").text
        ok(set_rules(table))
    ok(approver.post(f"{cast.url}/runs/{run_id}/approve", {}))
    assert orders.values("Total") == ["123.50"]


def test_a_run_that_fails_once_approved_says_so_and_why(cast, sheet, signed_in):
    loans = sheet("Loans", column("Days", "integer"))
    loans.add({"Days": 1})
    loan = given("loan", "link", table="Loans", where="$row.Days < 9", description="Only a short loan.")
    request = command(step("update", table="Loans", row="$input.loan", values={"Days": "9"}), inputs=[loan])
    saved = ok(cast.owner.post(f"{cast.url}/commands", request), 201)
    loans.gate(approver_ids=[cast.owner.id])
    browser = signed_in(cast.owner)
    asked = [cast.member.post(f"{cast.url}/commands/{saved['id']}/execute", {"inputs": {"loan": 1}}) for _ in range(2)]

    for each in asked:
        page = browser.post(f"/rooms/{cast.room.id}/runs/{each.json()['run_id']}/approve", follow=True).text

    assert "You approved it, but it failed." in page
    assert "that this command accepts. Only a short loan." in page
    assert f'href="/rooms/{cast.room.id}"' in browser.get("/inbox").text


def test_an_approver_is_not_told_that_someone_who_has_left_was_told(cast, sheet, signed_in):
    notes = sheet("Notes", column("Text"), member_access="write")
    notes.gate(approver_ids=[cast.owner.id])
    run_id = ok(notes.write({"Text": "Hello"}, by=cast.member), 202)["run_id"]
    Membership.objects.filter(user=cast.member.id).delete()

    page = signed_in(cast.owner).post(f"/rooms/{cast.room.id}/runs/{run_id}/approve", follow=True).text

    assert 'data-toast="Nothing was changed, because the person who asked can no longer enter this room."' in page
    assert notes.values("Text") == []


def test_the_inbox_lists_a_request_for_whoever_made_it_until_it_is_decided(cast, sheet, signed_in):
    leave = sheet("Leave", column("Days", "integer"), member_access="write")
    leave.gate(approver_ids=[cast.owner.id])
    run_id = cast.member.post(f"{leave.url}/records", {"values": {"Days": 2}}).json()["run_id"]
    heading, other = "Your requests that wait for approval", cast.person("other", joined=True)

    page = signed_in(cast.member).get("/inbox").text
    assert heading in page
    assert f'href="/rooms/{cast.room.id}/runs/{run_id}"' in page
    assert not any(heading in signed_in(person).get("/inbox").text for person in (other, cast.owner))
    ok(cast.owner.post(f"{cast.url}/runs/{run_id}/reject", {}))
    assert heading not in signed_in(cast.member).get("/inbox").text
