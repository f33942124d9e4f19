import pytest
from django.db import transaction

from chatrooms.core.models import Membership, Notification
from chatrooms.jobs.models import Delivery
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables.writes.approvals.decisions import waiting_for
from chatrooms.tables.writes.engine.approvers import pass_on, pass_on_stranded
from chatrooms.tables.writes.hooks import REPLAYERS
from chatrooms.tables.writes.requests import Hook
from tests.support.program import wait_for
from tests.support.tables import Sheet, column
from tests.support.writing import Script, at_once, error_of, run_url

HOOKS = tuple(
    Hook(on, "hook", {"on": on}) for on in ("succeeded", "failed", "approval_requested", "approved", "rejected")
)


@pytest.fixture
def boss(cast):
    return cast.person("boss", joined=True)


@pytest.fixture
def waiting(cast, shop, boss):
    """The URL of a member's order that waits for the boss."""
    shop.products.gate(approver_ids=[boss.id, cast.manager.id], on=["update"], when="$old.Stock - $row.Stock > 2")
    result = shop.order(cast.member, S1=3, hooks=HOOKS, key="k")
    assert (result.status, result.http_status) == ("pending_approval", 202)
    return f"{cast.url}/runs/{result.run_id}"


@pytest.fixture
def leave(cast, boss):
    """Leave requests, approved by the employee's manager."""
    staff = Sheet(cast, "Staff", [column("Manager", "user")], member_access="write")
    staff.bulk([{"Manager": boss.id}, {"Manager": cast.manager.id}, {"Manager": None}])
    columns = [column("Employee", "link", table="Staff"), column("Days", "integer")]
    sheet = Sheet(cast, "Leave", columns, member_access="write")
    sheet.add({"Employee": 1, "Days": 1})
    sheet.gate(approvers="$row.Employee.Manager")
    sheet.staff = staff
    return sheet


def events(cast):
    return [sent.payload["on"] for sent in Delivery.objects.filter(room_id=cast.room.id).order_by("created_at")]


def notified(person):
    return [item["kind"] for item in person.get("/private/notifications").json()["items"]]


def test_a_write_that_does_not_match_goes_through(cast, shop, waiting):
    assert shop.order(cast.member, S1=2).status == "succeeded"
    assert shop.products.patch(1, {"Stock": 50}).status_code == 200


def test_a_waiting_run_changes_nothing_and_shows_what_it_would(cast, shop, boss, waiting):
    run = boss.get(waiting).json()
    assert (shop.orders.records(), shop.products.values("Stock")) == ({}, [10, 10, 10])
    assert [effect["table"] for effect in run["effects"]] == ["Orders", "Products", "Order lines"]
    assert (run["can_decide"], notified(boss), waiting_for(boss.user).count()) == (True, ["approval_requested"], 1)


def test_an_approver_sees_gated_rows_and_only_readable_other_tables(cast, shop, boss, waiting):
    for sheet in (shop.products, shop.orders):
        cast.owner.patch(sheet.url, {"member_access": "none"})
    assert [effect["table"] for effect in boss.get(waiting).json()["effects"]] == ["Products", "Order lines"]
    assert [effect["table"] for effect in cast.member.get(waiting).json()["effects"]] == ["Order lines"]


def test_approval_runs_it_as_the_requester(cast, shop, boss, waiting):
    assert boss.post(f"{waiting}/approve").json()["status"] == "succeeded"
    run = cast.member.get(waiting).json()
    assert (run["user_id"], run["output"]["total"]) == (str(cast.member.id), "29.97")
    assert [person["id"] for person in run["approval"]["approved_by"]] == [str(boss.id)]
    assert (shop.products.values("Stock"), notified(cast.member)) == ([7, 10, 10], ["approved"])
    assert sorted(events(cast)) == ["approval_requested", "approved", "succeeded"]
    assert shop.order(cast.member, S1=3, key="k").output == run["output"]
    assert not waiting_for(cast.manager.user).exists()


def test_rejection_writes_nothing_and_tells_the_requester(cast, shop, boss, waiting):
    assert boss.post(f"{waiting}/reject", {"reason": "Too many"}).json()["status"] == "rejected"
    assert cast.member.get(waiting).json()["approval"]["reason"] == "Too many"
    assert (shop.orders.records(), notified(cast.member)) == ({}, ["rejected"])
    assert events(cast) == ["approval_requested", "rejected"]


def test_of_several_answers_at_once_one_takes_effect(cast, shop, boss, waiting):
    answers = [(person, answer) for answer in ("approve", "reject") for person in (boss, cast.manager)]
    responses = at_once([lambda who=who, what=what: who.post(f"{waiting}/{what}") for who, what in answers])
    assert sorted(response.status_code for response in responses) == [200, 409, 409, 409]
    assert len(shop.orders.records()) == (boss.get(waiting).json()["status"] == "succeeded")


def test_only_an_approver_decides(cast, waiting):
    people = [cast.member, cast.owner, cast.colleague, cast.outsider]
    for answer in ("approve", "reject"):
        assert [person.post(f"{waiting}/{answer}").status_code for person in people] == [403, 403, 403, 404]


def test_the_requester_can_withdraw(cast, boss, waiting):
    assert boss.post(f"{waiting}/withdraw").status_code == 403
    assert cast.member.post(f"{waiting}/withdraw").status_code == 200
    assert error_of(boss.post(f"{waiting}/approve")) == (409, "already_decided")


@pytest.mark.parametrize(
    ("first", "outcome"), [("approve", "approved already"), ("reject", "rejected already"), ("withdraw", "withdrawn")]
)
def test_an_answer_that_comes_too_late_is_told_the_outcome(cast, boss, waiting, first, outcome):
    assert (cast.member if first == "withdraw" else boss).post(f"{waiting}/{first}").status_code == 200
    assert boss.post(f"{waiting}/approve").json()["detail"]["message"] == f"This request has been {outcome}."


def test_other_gated_changes_are_asked_about_again(cast, shop, boss, waiting):
    seen = boss.get(waiting).json()["approval"]["fingerprint"]
    shop.order(cast.owner, S1=1)
    assert boss.post(f"{waiting}/approve").status_code == 202
    assert boss.get(waiting).json()["effects"][1]["after"]["Stock"] == 6
    assert error_of(cast.manager.post(f"{waiting}/approve", {"fingerprint": seen})) == (409, "stale_version")
    assert boss.post(f"{waiting}/approve").status_code == 200
    assert shop.products.values("Stock")[0] == 6


def test_new_ids_and_unrelated_edits_are_not_other_changes(cast, shop, boss):
    shop.lines.gate(approver_ids=[boss.id], when="$row.Qty > 2")
    shop.products.gate(approver_ids=[boss.id], when="$old.Stock - $row.Stock > 2")
    run_id = shop.order(cast.member, S1=3).run_id
    shop.order(cast.member, S2=1)
    shop.products.patch(1, {"Unit price": 5})
    assert boss.post(f"{cast.url}/runs/{run_id}/approve").status_code == 200


def test_a_timestamp_is_not_another_change(cast, boss, monkeypatch):
    sheet = Sheet(cast, "Visits", [column("At", "datetime")])
    sheet.gate(approver_ids=[boss.id])
    script = Script("INSERT INTO <Visits> (<Visits.At>) VALUES (w_now + interval '1 day');")
    monkeypatch.setitem(REPLAYERS, "command", script.call)
    assert boss.post(f"{cast.url}/runs/{script.run(cast.member).run_id}/approve").status_code == 200


def test_an_approved_run_that_no_longer_works_fails(cast, shop, boss, waiting):
    for _ in range(4):
        shop.order(cast.owner, S1=2)
    assert error_of(boss.post(f"{waiting}/approve")) == (409, "assertion_failed")
    assert cast.member.get(waiting).json()["error"]["message"] == "Short of S1"
    assert (notified(cast.member), "failed" in events(cast)) == (["approved_but_failed"], True)


def test_the_requesters_rights_are_checked_again(cast, notes, boss):
    notes.gate(approver_ids=[boss.id])
    first, second = (run_url(cast, notes.write({}, by=cast.member)) for _ in range(2))
    cast.owner.patch(notes.url, {"member_access": "read"})
    assert boss.post(f"{first}/approve").status_code == 403
    Membership.objects.filter(user=cast.member.user).delete()
    assert boss.post(f"{second}/approve").status_code == 403
    assert (notes.records(), boss.get(second).json()["status"]) == ({}, "failed")


def test_a_changed_rule_passes_waiting_runs_to_its_approvers(cast, shop, boss, waiting):
    shop.products.gate(approver_ids=[cast.owner.id])
    assert (waiting_for(boss.user).count(), waiting_for(cast.owner.user).count()) == (0, 1)
    assert [person.post(f"{waiting}/approve").status_code for person in (boss, cast.owner)] == [403, 200]


def test_a_worker_passes_on_the_waiting_runs_past_the_first_few(cast, notes, boss, worker, monkeypatch):
    monkeypatch.setattr("chatrooms.tables.writes.engine.approvers._PASSED_AT_ONCE", 2)
    notes.gate(approver_ids=[boss.id])
    for _ in range(5):
        notes.write({}, by=cast.member)
    notes.gate(approver_ids=[cast.owner.id])
    wait_for(lambda: waiting_for(cast.owner.user).count() == 5)
    assert not waiting_for(boss.user).exists()


def test_with_nobody_eligible_the_write_is_refused(cast, leave, boss):
    assert error_of(leave.write({"Employee": 3}, by=cast.member)) == (409, "no_approver")
    assert error_of(leave.write({"Employee": 1}, by=boss)) == (409, "no_approver")


def test_a_write_cannot_choose_its_own_approver(cast, leave, boss):
    url = run_url(cast, leave.patch(1, {"Employee": 2}, by=cast.member))
    assert [person["id"] for person in boss.get(url).json()["approval"]["waiting_for"]] == [str(boss.id)]


def test_a_run_passes_to_the_new_manager_when_the_old_one_answers(cast, leave, boss):
    url = run_url(cast, leave.patch(1, {"Days": 2}, by=cast.member))
    leave.staff.patch(1, {"Manager": cast.owner.id})
    assert boss.post(f"{url}/approve").status_code == 403
    assert (waiting_for(boss.user).count(), waiting_for(cast.owner.user).count()) == (0, 1)
    assert cast.owner.post(f"{url}/approve").status_code == 200


def test_a_run_follows_its_records_approver_with_nobody_answering(cast, leave, boss, worker):
    columns = [column("Approver", "user"), column("Sum", "integer")]
    claims = Sheet(cast, "Claims", columns, member_access="write")
    claims.add({"Approver": boss.id, "Sum": 1})
    claims.gate(approvers="$row.Approver", when="$row.Sum != $old.Sum")
    urls = [
        run_url(cast, sheet.patch(1, {name: 2}, by=cast.member)) for sheet, name in ((leave, "Days"), (claims, "Sum"))
    ]
    heir = cast.person("heir", joined=True)
    assert claims.patch(1, {"Approver": heir.id}).status_code == 200
    Script(f"UPDATE <Staff> SET <Staff.Manager> = '{heir.id}' WHERE id = 1;").run(cast.owner)
    wait_for(lambda: waiting_for(heir.user).count() == 2)
    assert notified(heir).count("approval_requested") == 2
    assert not Notification.objects.filter(user=boss.user, kind="approval_requested", read_at=None).exists()
    for url in urls:
        assert [boss.get(url).status_code, boss.post(f"{url}/approve").status_code] == [404, 403]
        assert [heir.get(url).status_code, heir.post(f"{url}/approve").status_code] == [200, 200]


def test_only_a_write_that_can_move_a_waiting_run_queues_work(cast, leave, boss):
    leave.staff.patch(3, {"Manager": boss.id})
    first, _second = (run_url(cast, leave.write({"Employee": 1}, by=cast.member)) for _ in range(2))
    assert boss.post(f"{first}/approve").status_code == 200
    assert not Delivery.objects.filter(room_id=cast.room.id).exists()
    leave.staff.patch(1, {"Manager": cast.owner.id})
    assert Delivery.objects.filter(room_id=cast.room.id).count() == 1
    pass_on_stranded()
    # A worker that another test started may be passing it on just now.
    wait_for(lambda: (waiting_for(boss.user).count(), waiting_for(cast.owner.user).count()) == (0, 1))


def test_many_new_records_move_a_waiting_run_too(cast, leave, boss):
    deputies = Sheet(cast, "Deputies", [column("Days", "integer"), column("Person", "user")])
    leave.gate(approvers="coalesce(lookup('Deputies', 'Days', $row.Days).Person, $row.Employee.Manager)")
    run_url(cast, leave.write({"Employee": 2, "Days": 150}, by=cast.member))
    deputies.add(*({"Days": days, "Person": boss.id} for days in range(200)))
    assert Delivery.objects.filter(room_id=cast.room.id).count() == 1


def test_of_many_writes_only_the_last_goes_through_the_waiting_runs(cast, leave, boss):
    run_url(cast, leave.write({"Employee": 1}, by=cast.member))
    # So that no worker takes the messages.
    with transaction.atomic():
        for manager in (cast.manager, boss, cast.owner):
            leave.staff.patch(1, {"Manager": manager.id})
        queued = Delivery.objects.filter(room_id=cast.room.id).order_by("created_at")
        *earlier, last = (Message(each.id, each.room_id, None, each.handler, each.payload, 0, 1) for each in queued)
        for message in earlier:
            pass_on(message)
        assert (len(earlier), waiting_for(boss.user).count()) == (2, 1)
        pass_on(last)
    assert (waiting_for(boss.user).count(), waiting_for(cast.owner.user).count()) == (0, 1)


def test_a_run_is_not_stranded_when_its_last_approver_is_no_longer_needed(cast, leave, boss):
    url = run_url(cast, leave.bulk([{"Employee": 1}, {"Employee": 2}], by=cast.member))
    boss.post(f"{url}/approve")
    leave.gate(approver_ids=[boss.id])
    assert boss.post(f"{url}/approve").status_code == 200


def test_each_gated_row_needs_its_own_approver(cast, leave, boss):
    url = run_url(cast, leave.bulk([{"Employee": 1}, {"Employee": 2}], by=cast.member))
    assert [boss.post(f"{url}/approve").status_code for _ in range(2)] == [202, 409]
    assert len(leave.records()) == 1
    assert cast.manager.post(f"{url}/approve").status_code == 200
    assert len(leave.records()) == 3


def test_direct_edits_wait_and_survive_a_rename(cast, leave, boss):
    for edit, days in [(lambda: leave.patch(1, {"Days": 5}), [5]), (lambda: leave.delete(1), [])]:
        response = edit()
        assert (response.status_code, response.json()["status"]) == (202, "pending_approval")
        cast.owner.patch(f"{leave.url}/columns/{leave.column_ids['Days']}", {"name": "天數"})
        assert boss.post(f"{run_url(cast, response)}/approve").status_code == 200
        assert leave.values("天數") == days


def test_deleting_the_linked_row_too_is_no_way_around_a_rule(cast, shop, boss):
    shop.order(cast.owner, S1=1)
    shop.lines.gate(approver_ids=[boss.id], on=["delete"], when="$row.Order.Total > 5")
    assert Script("DELETE FROM <Order lines>; DELETE FROM <Orders>;").run(cast.owner).status == "pending_approval"


def test_a_dry_run_says_that_it_would_wait(cast, shop, boss, waiting):
    result = shop.order(cast.owner, S2=3, dry_run=True)
    assert (result.status, result.effect_count, waiting_for(boss.user).count()) == ("pending_approval", 3, 1)
