"""Editing a schedule, and a command's callbacks, in the pages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from commands.automation.pages.timing import DAY_NAMES, RHYTHMS, TimingForm, timing_of
from tests.commands.test_secrets import SECRET, hooked, live
from tests.pages.shop import make_products, save, sell
from tests.support.editing import HTMX, OpenForm, both_open
from tests.support.tables import Sheet, column, ok


def scheduled(cast, page, inputs, by=None):
    """The address of its form, and a function that reads it back."""
    body = {"command_id": page.rpartition("/")[2], "cron": "30 8 * * 1", "inputs": inputs}
    schedule_id = ok((by or cast.owner).post(f"{cast.url}/schedules", body), 201)["id"]
    return f"/rooms/{cast.room.id}/schedules/{schedule_id}", lambda: ok(cast.owner.get(f"{cast.url}/schedules"))[
        "items"
    ][0]


def test_a_new_time_leaves_a_schedules_inputs_and_owner_alone(cast):
    columns = [column("note"), column("amount", "decimal"), column("at", "datetime"), column("who", "user")]
    columns += [column("sides", "multi_select", options=["a", "b"]), column("day", "date"), column("ok", "boolean")]
    table = Sheet(cast, "Everything", columns)
    step = {"kind": "insert", "table": table.id, "values": {each["name"]: f"$input.{each['name']}" for each in columns}}
    page = save(cast, {**sell(), "definition": {"version": 2, "inputs": columns, "steps": [step]}})
    inputs = {"note": "'it''s'", "amount": "-0.5", "at": "datetime('2026-03-01T09:30:15.123456+00:00')"}
    inputs |= {"who": "$user", "sides": ["'a'"], "day": "$today", "ok": False}
    address, read = scheduled(cast, page, inputs, by=cast.member)
    before = read()

    OpenForm(cast.owner, address).save({"time": "10:15"})
    assert [read()[key] for key in ("cron", "inputs", "creator_id")] == [
        "15 10 * * 1",
        before["inputs"],
        str(cast.member.id),
    ]

    OpenForm(cast.owner, address).save({"inputs.note": "new"})
    assert (read()["inputs"], read()["creator_id"]) == (before["inputs"] | {"note": "'new'"}, str(cast.owner.id))


def test_two_edits_of_a_schedule_both_hold_or_are_asked_about_by_name(cast):
    products = make_products(cast)
    address, read = scheduled(cast, save(cast, sell()), {"product": products.chai, "quantity": 1})
    tofu = products.add({"Name": "Tofu"})[0]
    first, second = both_open(cast.owner, address)
    first.save({"inputs.product": products.chang, "time": "07:00"})

    assert second.send({"inputs.quantity": 0}).json()["fields"] == {"quantity": "Must be at least 1."}
    assert second.choose({"inputs.product": tofu, "inputs.quantity": 5}, "theirs") == ["Chang", "Tofu"]
    assert (read()["cron"], read()["inputs"]) == ("0 7 * * 1", {"product": str(products.chang), "quantity": "5"})


def test_a_member_cannot_open_anothers_schedule(signed_in, cast):
    products = make_products(cast)
    address, _read = scheduled(cast, save(cast, sell()), {"product": products.chai, "quantity": 1})

    assert signed_in(cast.member).get(address).status_code == 404


@given(st.sampled_from(list(RHYTHMS)), st.times(), st.sampled_from(list(DAY_NAMES)), st.integers(1, 28))
def test_a_schedules_form_opens_on_its_rhythm(rhythm, time, weekday, day):
    chosen = TimingForm({"rhythm": rhythm, "time": f"{time:%H:%M}", "weekday": weekday, "day": day})
    assert chosen.is_valid()

    opened = TimingForm(timing_of(chosen.cleaned_data["cron"]))

    assert opened.is_valid()
    assert [opened.cleaned_data[key] for key in ("rhythm", "cron")] == [rhythm, chosen.cleaned_data["cron"]]


def test_a_callback_that_is_added_in_the_page_is_sent(signed_in, cast, worker, receiver):
    products = make_products(cast)
    client, page = signed_in(cast.owner), save(cast, sell())
    fields = {"name": "erp", "events": ["succeeded"], "url": f"{receiver.url}/s3cret"}

    ok(client.post(f"{page}/callbacks/edit", fields, headers=HTMX), 204)
    client.post(f"{page}/run", {"inputs.product": products.chai, "inputs.quantity": 9})

    [sent] = receiver.wait_for(1)
    assert (sent.path, sent.json["data"]["output"]) == ("/s3cret", {"left_in_stock": 30})
    assert "s3cret" not in client.get(f"{page}/callbacks").text + client.get(f"{page}/callbacks/edit?name=erp").text
    assert signed_in(cast.member).get(f"{page}/callbacks").status_code == 404


@pytest.mark.parametrize("fault", [{"name": " "}, {"name": "erp"}, {"events": []}, {"url": ""}, {"url": "nowhere"}])
def test_a_callbacks_fault_is_shown_at_its_field(signed_in, cast, fault):
    fields = {"name": "new", "events": ["failed"], "url": SECRET["url"]} | fault

    answer = signed_in(cast.owner).post(f"{save(cast, hooked(SECRET))}/callbacks/edit", fields, headers=HTMX)

    assert answer.json()["fields"].keys() == fault.keys()


def test_editing_a_callback_keeps_its_secrets_and_deleting_it_removes_its_events(signed_in, cast):
    page = save(cast, hooked(SECRET))
    saved = {"id": page.rpartition("/")[2]}
    first, second = both_open(cast.owner, f"{page}/callbacks/edit?name=erp")

    def definition():
        return ok(cast.owner.get(f"{cast.url}/commands/{saved['id']}"))["definition"]

    first.save({"events": ["succeeded", "failed"]})
    second.save({"events": ["succeeded", "approved"]})
    assert {each["on"] for each in definition()["triggers"]} == {"succeeded", "failed", "approved"}
    assert live(saved) == SECRET

    ok(signed_in(cast.owner).post(f"{page}/callbacks/delete", {"name": "erp"}, headers=HTMX), 204)
    assert not definition().get("callbacks") and not definition().get("triggers")
    assert first.send({}).status_code == 404
