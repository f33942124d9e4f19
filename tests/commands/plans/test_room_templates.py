from decimal import Decimal

import pytest
from django.urls import reverse
from django.utils import translation

from commands.plans.applying import preview_plan
from commands.plans.room_templates.catalog import TEMPLATES
from tests.commands.plans.templated import Templated, day, monday
from tests.support.browser import session_client
from tests.support.tables import column, ok, refused


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda template: template.key)
def test_a_template_works_in_chinese_and_its_samples_can_all_go(cast, template):
    room = Templated(cast, template.key, "zh-hant")
    assert not any(name.isascii() for name in [*room.tables, *room.commands])
    with translation.override("zh-hant"):
        plan = template.plan(cast.owner.access)
    for command in plan["commands"]:
        [example] = ok(cast.owner.get(f"{cast.url}/commands/{room.commands[command['name']]['id']}"))["definition"][
            "examples"
        ]
        tried = cast.owner.post(f"{cast.url}/commands/{room.commands[command['name']]['id']}/dry-run", example)
        assert ok(tried)["status"] == "succeeded"
    for tile in plan["dashboards"][0]["tiles"]:
        if "query" in tile:
            ok(cast.member.post(f"{cast.url}/query", {"query": tile["query"]}))
    for view in room.named("views", cast.member).values():
        page = session_client(cast.member).get(f"/rooms/{cast.room.id}/views/{view['id']}", follow=True)
        assert view["layout"] and page.status_code == 200
    assert room.remove_samples() == {
        "removed": sum(len(table.get("records", ())) for table in plan["tables"]),
        "kept": 0,
    }
    assert not any(room.rows(table) for table in room.tables)


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda template: template.key)
def test_a_preview_does_not_warn_of_commands_that_show_people_what_is_theirs(cast, template):
    changes = preview_plan(cast.owner.access, template.plan(cast.owner.access)).changes
    assert {each.name for each in changes if "reveals" in each.risks} == set()
    if template.key in ("leave", "expenses"):
        page = session_client(cast.owner).get(reverse("plans:template", args=[cast.room.id, template.key])).text
        assert "Use this template" in page and "may not read" not in page
        assert ("Check these first" in page) == (template.key == "expenses")  # Its trigger runs as the reader.


def test_stock_is_never_oversold_and_large_discounts_wait(cast):
    room, seller, lead = Templated(cast, "stock"), cast.member, cast.owner
    teapots = {"customer": 1, "lines": [{"product": 3, "quantity": 2}]}
    twice = teapots | {"lines": teapots["lines"] * 2}
    assert room.refusal(seller, "Place an order", **twice) == "Only 1 of Teapot (sample) left."
    ok(room.approve(lead, room.run(seller, "Place an order", **teapots, discount=20)))
    assert room.rows("Orders")[-1]["Total"] == "56.00"
    assert room.values("Products", "Stock") == [40, 25, 1]
    assert room.values("Products", "Cost", by=seller) == [None] * 3
    assert room.run(seller, "Receive stock", product=3, quantity=5).status_code == 404
    assert ok(room.run(lead, "Count stock", product=3, counted=10))["output"] == {"Stock": 8}
    assert room.refusal(seller, "Cancel an order", order=3) == "Only its seller or a sales lead can cancel an order."
    ok(room.run(seller, "Cancel an order", order=room.rows("Orders")[-1]["id"]))
    assert ok(room.run(lead, "Receive stock", product=3, quantity=5))["output"] == {"Stock": 15}
    assert room.values("Stock changes", "Change") == [7, 5]


def test_leave_counts_working_days_and_keeps_its_reason_private(cast):
    room, employee, hr = Templated(cast, "leave"), cast.member, cast.owner
    week = {"kind": "Annual", "first_day": "2099-03-02", "last_day": "2099-03-08", "reason": "A wedding"}
    assert "no allowance yet" in room.refusal(employee, "Request leave", **week)
    ok(room.run(hr, "Set an allowance", person=employee.id, approver=hr.id, days=5))
    ok(room.run(hr, "Add a holiday", name="Founding day", date="2099-03-03"))
    ok(room.approve(hr, room.run(employee, "Request leave", **week)))
    assert Decimal(room.values("Time off", "Days")[-1]) == 4
    assert "already have leave" in room.refusal(employee, "Request leave", **week)
    more = {"kind": "Annual", "first_day": "2099-03-09", "last_day": "2099-03-10", "half_day": True}
    assert room.refusal(employee, "Request leave", **more).startswith("That takes 1.5 days, and you have 1")
    assert room.values("Time off", "Reason", by=employee) == [None, None, "A wedding"]
    assert room.values("Time off", "First day", by=employee)[1] == monday(14)
    assert Decimal(ok(room.run(employee, "My leave balance"))["output"]["Left"]) == 5
    assert room.run(employee, "Cancel leave", leave=2).status_code == 422
    ok(room.run(employee, "Cancel leave", leave=room.rows("Time off")[-1]["id"]))
    ok(room.run(employee, "Request leave", **more), 202)


def test_equipment_is_lent_once_and_goes_to_repair_when_damaged(cast):
    room, borrower, desk = Templated(cast, "loans"), cast.member, cast.owner
    assert "30 days" in room.refusal(borrower, "Borrow equipment", item=2, due=day(31))
    ok(room.run(borrower, "Borrow equipment", item=2, due=day(3)))
    assert room.run(desk, "Borrow equipment", item=2, due=day(3)).status_code == 422
    ok(room.approve(desk, room.run(borrower, "Borrow equipment", item=3, due=day(3))))
    laptop, projector, camera = room.values("Loans", "id", by=borrower)
    assert room.run(borrower, "Return equipment", loan=laptop).status_code == 422
    ok(room.run(borrower, "Extend a loan", loan=camera, due=day(9)), 202)
    ok(room.run(borrower, "Return equipment", loan=camera))
    ok(room.run(borrower, "Return equipment", loan=projector, damage="A cracked lens"))
    assert room.values("Equipment", "Status") == ["On loan", "In repair", "Available", "In repair"]


def test_nothing_is_booked_twice(cast):
    room, person = Templated(cast, "bookings"), cast.member

    def hours(start, end):
        return {"starts": f"{day(1)}T{start}", "ends": f"{day(1)}T{end}"}

    assert room.refusal(person, "Book", resource=1, **hours("10:30", "12:00")).startswith("It is taken from")
    ok(room.run(person, "Book", resource=1, **hours("11:00", "12:00"), purpose="Interview"))
    own = room.rows("Bookings")[-1]["id"]
    assert room.values("Bookings", "Purpose", by=person) == [None, None, "Interview"]
    assert room.refusal(person, "Move a booking", booking=own, **hours("09:00", "10:01")).startswith("It is taken")
    ok(room.run(person, "Move a booking", booking=own, **hours("11:30", "12:30")))
    free = ok(room.run(person, "Find what is free", **hours("12:00", "13:00")))["output"]["Free"]
    assert [each["Name"] for each in free] == ["Boardroom (sample)", "Van (sample)"]
    assert room.run(person, "Cancel a booking", booking=1).status_code == 422
    van = room.run(person, "Book", resource=3, **hours("08:00", "09:00"))
    ok(room.run(cast.owner, "Book", resource=3, **hours("08:30", "09:30")))
    assert "It is taken" in room.approve(cast.owner, van).json()["detail"]["message"]


def test_a_booking_that_ended_at_midnight_is_not_one_of_todays(cast):
    room = Templated(cast, "bookings")
    for ends in ("00:00", "00:01"):
        values = {"Summary": ends, "Resource": 3, "Booked by": str(cast.owner.id)}
        values |= {"Starts": f"{day(-1)}T20:00", "Ends": f"{day(0)}T{ends}"}
        ok(cast.owner.post(f"{cast.url}/tables/{room.tables['Bookings']['id']}/records", {"values": values}), 201)
    dashboard = room.named("dashboards", cast.owner)["What is booked"]
    today = ok(cast.owner.get(f"{cast.url}/dashboards/{dashboard['id']}"))["tiles"][0]
    assert ok(cast.owner.post(f"{cast.url}/query", {"query": today["query"]}))["rows"] == [[1]]


def test_a_claim_is_private_needs_a_receipt_when_large_and_is_paid_once(cast):
    room, claimant, finance = Templated(cast, "expenses"), cast.member, cast.owner
    taxi = {"what_for": "Taxi", "category": 1, "spent_on": day(-1), "amount": "23.50"}
    assert room.refusal(claimant, "Claim an expense", **taxi | {"amount": 101}).startswith("Attach a receipt")
    ok(room.run(claimant, "Claim an expense", **taxi))
    assert room.refusal(claimant, "Claim an expense", **taxi) == "You have already claimed that."
    assert room.values("Claims", "What for", by=claimant) == ["Taxi"]
    assert room.run(claimant, "Pay claims", claimant=claimant.id).status_code == 404
    assert ok(room.run(finance, "Pay claims", claimant=claimant.id))["output"] == {"Claims": 1, "Total": "23.50"}
    assert room.refusal(finance, "Pay claims", claimant=claimant.id) == "That person has no claim to pay."


def test_a_sample_that_became_real_work_stays_and_the_removal_can_be_undone(cast):
    room = Templated(cast, "loans")
    ok(cast.owner.patch(f"{room.records_url('Equipment')}/4", {"values": {"Asset tag": "IT-7"}}))
    ok(room.run(cast.member, "Borrow equipment", item=2, due=day(3)))
    ok(room.run(cast.owner, "Return equipment", loan=1))
    refused(cast.member.delete(f"{cast.url}/samples"), 403, "forbidden")
    assert room.remove_samples() == {"removed": 4, "kept": 2}
    assert room.values("Equipment", "Asset tag") == ["SAMPLE-2", "IT-7"]
    assert room.remove_samples() == {"removed": 0, "kept": 2}
    removal = ok(cast.owner.get(f"{cast.url}/plans"))["items"][0]
    ok(cast.owner.post(f"{cast.url}/plans/{removal['id']}/undo"))
    assert room.remove_samples() == {"removed": 4, "kept": 2}


def test_a_template_only_adds_and_only_for_managers(cast, sheet):
    refused(cast.member.post(f"{cast.url}/templates/loans"), 403, "forbidden")
    refused(cast.owner.post(f"{cast.url}/templates/payroll"), 404, "not_found")
    sheet("Loans", column("Amount"))
    assert "Loans" in refused(cast.owner.post(f"{cast.url}/templates/loans"), 409, "name_conflict")["message"]


def test_templates_share_no_name_so_that_one_room_can_have_them_all(cast):
    for language in ("en", "zh-hant"):
        with translation.override(language):
            plans = [template.plan(cast.owner.access) for template in TEMPLATES]
        for section in ("groups", "tables", "commands", "views", "dashboards"):
            names = [each["name"].lower() for plan in plans for each in plan[section]]
            assert len(names) == len(set(names))
