from functools import partial

import pytest
from django.db.models import Value
from django.db.models.functions import Replace

from chatrooms.core.models import Department
from chatrooms.core.permissions import accessible_rooms
from chatrooms.core.rooms.chatrooms import create_room
from composer.llm.models import Quota
from composer.llm.quotas import set_quota
from composer.workflows.models import SavedWorkflow
from tests.access.sales import set_rules
from tests.support import workflows
from tests.support.definitions import command, step
from tests.support.tables import Sheet, column, ok, refused
from tests.support.writing import at_once

NOT_SALES = "is_empty($user.department) or $user.department != 'Sales'"


@pytest.fixture
def url(cast):
    return f"/private/departments/{cast.department.id}"


@pytest.fixture
def seller(cast):
    return cast.person("seller", joined=True, department=cast.department)


@pytest.fixture
def pay(cast):
    sheet = Sheet(cast, "Pay", [column("Note"), column("Who", "user"), column("department")])
    sheet.write({"Note": "secret"})
    return sheet


def test_a_company_manager_renames_a_department(cast, url):
    Department.objects.create(company=cast.company, name="Stock")
    assert ok(cast.manager.patch(url, {"name": "Trade"}))["name"] == "Trade"
    refused(cast.manager.patch(url, {"name": "Stock"}), 409, "name_conflict")
    refused(cast.manager.patch(url, {"name": " "}), 422, "invalid_request")
    assert Department.objects.get(id=cast.department.id).name == "Trade"


def test_a_new_name_differs_by_more_than_case_and_stored_twins_stay(cast, url, signed_in):
    stock = Department.objects.create(company=cast.company, name="Stock")
    refused(cast.manager.post("/private/departments", {"name": "sales"}), 409, "name_conflict")
    refused(cast.manager.patch(url, {"name": "STOCK"}), 409, "name_conflict")
    in_admin = signed_in(cast.root).post("/admin/core/department/add/", {"name": "sales", "company": cast.company.id})
    assert "already has a department" in in_admin.text
    racing = at_once([partial(cast.manager.post, "/private/departments", {"name": name}) for name in ("Art", "ART")])
    assert sorted(answer.status_code for answer in racing) == [201, 409]
    ok(cast.manager.patch(url, {"name": "SALES"}))

    Department.objects.filter(id=stock.id).update(name="sales")
    ok(cast.manager.patch(url, {"name": "SALES"}))
    ok(cast.manager.patch(url, {"name": "Trade"}))


def test_a_workflow_that_names_a_department_stops_its_renaming_or_tells_its_author(cast, url, seller, signed_in):
    def save(name, *steps):
        return ok(cast.owner.post(f"{cast.url}/workflows", {"yaml": workflows.workflow(*steps, name=name)}), 201)

    whose = {**command(output={"of": "$user.department"}), "name": "Whose", "agent_enabled": True}
    ok(cast.owner.post(f"{cast.url}/commands", whose), 201)
    end = workflows.step("end", "assign", value="done")
    ask = workflows.step("ask", "command", command="Whose")
    save("triage", {**workflows.step("sort", "switch"), "branches": {"Sales": "end", "_default": "end"}}, end)
    save("route", ask, workflows.step("is", "assign", value="${eq(steps.ask.json.of, 'Sales')}"))
    assert refused(cast.manager.patch(url, {"name": "Trade"}), 409, "in_use")["message"].endswith(": route (Shop)")

    SavedWorkflow.objects.filter(chatroom=cast.room, name="route").update(
        yaml=Replace("yaml", Value("Sales"), Value("Trade"))
    )
    ok(cast.manager.patch(url, {"name": "Trade"}))
    assert "Your “triage” still uses the old name." in signed_in(cast.owner).get("/inbox").text


def test_nobody_else_renames_or_deletes_one(cast, url, signed_in):
    for person, status in ((cast.member, 403), (cast.department_manager, 403), (cast.outsider, 404)):
        answers = [person.patch(url, {"name": "Mine"}), person.delete(url)]
        pages = (f"/departments/{cast.department.id}/{action}" for action in ("rename", "delete"))
        answers += [signed_in(person).post(page, {"name": "Mine"}) for page in pages]
        assert {answer.status_code for answer in answers} == {status}
    assert Department.objects.get(id=cast.department.id).name == "Sales"


def test_deleting_keeps_people_and_rooms_and_opens_no_room_to_anyone(cast, url, seller):
    head, homeless = cast.department_manager, cast.person("homeless", role="department_manager")
    create_room(cast.owner.user, "No department")
    set_quota("department", cast.department.id, "workflow_chat", 10)
    assert cast.manager.delete(url).status_code == 204
    refused(cast.manager.delete(url), 404, "not_found")
    assert ok(seller.get("/private/me"))["department_id"] is None
    assert ok(seller.get(f"/private/chatrooms/{cast.room.id}"))["department_id"] is None
    for person in (head, homeless):
        person.user.refresh_from_db()
        assert not accessible_rooms(person.user).exists()
        assert person.get(f"{cast.url}/tables").status_code == 403
    assert not Quota.objects.filter(scope_id=cast.department.id).exists()


def test_a_rule_that_shuts_a_department_out_survives_renaming_and_deleting(cast, url, seller, pay):
    set_rules(pay, read=NOT_SALES)
    for answer in (cast.manager.delete(url), cast.manager.patch(url, {"name": "Trade"})):
        refused(answer, 409, "in_use")
        assert "Pay (Shop)" in answer.text
    assert pay.rows(seller) == []

    set_rules(pay, read="not ($user.department in ['Sales', 'Trade'])")
    ok(cast.manager.patch(url, {"name": "Trade"}))
    assert pay.rows(seller) == []

    other = Department.objects.create(company=cast.company, name="Stock")
    ok(cast.manager.patch(f"/private/users/{seller.id}", {"department_id": other.id}))
    assert cast.manager.delete(url).status_code == 204


OURS = {"from": "Pay", "where": "$row.Who.department = 'Sales'"}
HOLDERS = {
    "approval rule": lambda cast, pay: cast.owner.put(
        f"{pay.url}/approval", {"on": ["insert"], "when": NOT_SALES, "approver_ids": [str(cast.owner.id)]}
    ),
    "view": lambda cast, pay: cast.owner.post(f"{cast.url}/views", {"name": "Ours", "query": OURS, "shared": True}),
    "dashboard": lambda cast, pay: cast.owner.post(
        f"{cast.url}/dashboards", {"name": "Ours", "tiles": [{"title": "Pay", "query": OURS}], "shared": True}
    ),
    "column rule": lambda cast, pay: set_rules(pay, columns={"Note": {"read": NOT_SALES}}),
    "computed column": lambda cast, pay: cast.owner.post(
        f"{pay.url}/columns", column("Ours", "computed", expression="$row.Who.department = 'Sales'")
    ),
    "run_if": lambda cast, pay: cast.owner.post(
        f"{cast.url}/commands", {**command(step("insert", table="Pay", values={})), "run_if": NOT_SALES}
    ),
    "step": lambda cast, pay: cast.owner.post(
        f"{cast.url}/commands", command(step("insert", table="Pay", values={"Note": f"if({NOT_SALES}, 'a', 'b')"}))
    ),
    "trigger": lambda cast, pay: cast.owner.post(
        f"{pay.url}/triggers",
        {
            "name": "Tell",
            "on": "created",
            "when": "$row.Who.department != 'Sales'",
            "actions": [{"type": "notify", "recipients": [str(cast.owner.id)], "message": "New"}],
        },
    ),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_every_kind_of_formula_is_noticed(cast, url, seller, pay, holder):
    HOLDERS[holder](cast, pay)
    refused(cast.manager.delete(url), 409, "in_use")
    refused(cast.manager.patch(url, {"name": "Trade"}), 409, "in_use")


@pytest.mark.parametrize("in_admin", [False, True])
def test_the_author_of_a_personal_view_is_told_and_nobody_else(cast, url, seller, pay, signed_in, in_admin):
    ok(cast.owner.post(f"{cast.url}/views", {"name": "Mine", "query": OURS}), 201)
    assert "Mine" not in signed_in(cast.manager).get(f"/departments/{cast.department.id}/rename").text
    if in_admin:
        signed_in(cast.root).post(f"/admin/core/department/{cast.department.id}/change/", {"name": "Trade"})
    else:
        ok(cast.manager.patch(url, {"name": "Trade"}))
    assert "Sales is now Trade. Your “Mine” still uses the old name." in signed_in(cast.owner).get("/inbox").text
    assert not cast.manager.user.notifications.exists()


def test_the_dialog_warns_of_a_rule_that_compares_with_records(cast, pay, signed_in):
    browser, dialog = signed_in(cast.manager), f"/departments/{cast.department.id}/rename"
    assert "Records that hold" not in browser.get(dialog).text
    set_rules(pay, read="$row.Note = $user.department")
    assert "person’s department: Pay (Shop)" in browser.get(dialog).text


def test_a_column_or_a_text_that_says_department_is_no_obstacle(cast, url, seller, pay):
    set_rules(pay, read="$row.department = 'Sales' or $row.Note = '$user.department'")
    ok(cast.manager.patch(url, {"name": "Trade"}))
    assert cast.manager.delete(url).status_code == 204


def test_the_rule_of_a_deleted_table_counts_since_it_can_be_restored(cast, url, seller, pay):
    set_rules(pay, read=NOT_SALES)
    assert cast.owner.delete(pay.url).status_code in (200, 204)
    refused(cast.manager.delete(url), 409, "in_use")


def test_the_admin_and_the_dialog_name_the_obstacle(cast, seller, pay, signed_in):
    set_rules(pay, read=NOT_SALES)
    renaming = signed_in(cast.root).post(f"/admin/core/department/{cast.department.id}/change/", {"name": "Trade"})
    dialog = signed_in(cast.manager).get(f"/departments/{cast.department.id}/delete")
    assert "Pay (Shop)" in renaming.text and "Pay (Shop)" in dialog.text
    assert "Delete department" not in dialog.text
