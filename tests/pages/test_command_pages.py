import json
import re
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatrooms.jobs.outbox.handlers import Message
from commands.automation.pages.timing import DAY_NAMES, RHYTHMS, TimingForm, cron_in_words
from commands.automation.schedules.schedules import run_schedule
from commands.models import Command
from commands.templatetags.command_pages import rewording, with_names
from tests.pages.shop import make_products, save, sell
from tests.support.forms import Page
from tests.support.tables import Sheet, column, ok

HTMX = {"HX-Request": "true"}


@pytest.fixture
def products(cast):
    return make_products(cast)


def sale(products, quantity):
    return {"inputs.product": products.chai, "inputs.quantity": quantity, "key": "one-form"}


def test_a_form_that_is_sent_twice_runs_once(signed_in, cast, products):
    client, address = signed_in(cast.member), save(cast, sell())

    answers = [client.post(f"{address}/run", sale(products, 9), headers=HTMX) for _ in range(2)]

    assert [answer.status_code for answer in answers] == [200, 200]
    assert products.values("Stock") == [30, 17]


@pytest.mark.parametrize("quantity", ["", "1.5", "nine", "9" * 40, "0"])
def test_a_bad_number_is_refused_at_its_field(signed_in, cast, products, quantity):
    response = signed_in(cast.member).post(f"{save(cast, sell())}/run", sale(products, quantity), headers=HTMX)

    assert (response.status_code, list(response.json()["fields"])) == (422, ["quantity"])


def test_a_refusal_from_the_database_is_in_the_readers_language(signed_in, cast, products):
    client, address = signed_in(cast.member), f"{save(cast, sell())}/run"
    gone = {**sale(products, 1), "inputs.product": 999}

    answers = [client.post(address, gone, headers={**HTMX, "Accept-Language": each}) for each in ("zh-TW", "en")]

    assert [answer.json()["fields"]["product"] for answer in answers] == [
        "必須是 Products 的資料列。",
        "Must be a record of Products.",
    ]


def test_a_form_with_too_many_fields_says_so(signed_in, cast, products):
    client, address = signed_in(cast.member), f"{save(cast, sell())}/run"
    client.handler.enforce_csrf_checks = True
    client.cookies["csrftoken"] = "a" * 32

    response = client.post(address, "a=1&" * 10_001, "application/x-www-form-urlencoded", headers=HTMX)

    assert "at most 10,000 fields" in response.json()["message"]


def test_the_run_page_names_linked_records_only_to_those_who_may_read_them(signed_in, cast):
    products = make_products(cast, member_access="none")
    signed_in(cast.member).post(f"{save(cast, sell())}/run", sale(products, 9), headers=HTMX)
    run_id = ok(cast.member.get(f"{cast.url}/runs"))["items"][0]["id"]

    pages = [signed_in(each).get(f"/rooms/{cast.room.id}/runs/{run_id}") for each in (cast.owner, cast.member)]

    shown = [re.search(r"<dt>Product</dt>.*?>([^<>\n]+)</span>", page.text, re.DOTALL)[1] for page in pages]
    assert shown == ["Chai", f"#{products.chai}"]


def test_a_run_that_needs_approval_says_so_and_changes_nothing(signed_in, cast, products):
    ok(cast.owner.put(f"{products.url}/approval", {"approver_ids": [str(cast.owner.id)], "on": ["update"]}))

    response = signed_in(cast.member).post(f"{save(cast, sell())}/run", sale(products, 9), headers=HTMX)

    assert "Sent for approval." in response.text
    assert products.values("Stock") == [39, 17]


def test_a_member_sees_no_rows_of_a_table_closed_to_them_and_cannot_edit_or_preview(signed_in, cast):
    products = make_products(cast, member_access="none")
    client, address = signed_in(cast.member), save(cast, sell())

    result = client.post(f"{address}/run", sale(products, 9), headers=HTMX)
    preview = client.post(f"{address}/run", {**sale(products, 1), "preview": 1}, headers=HTMX)

    assert "Left in stock" in result.text
    assert "<del>" not in result.text
    assert preview.status_code == 403
    assert client.get(f"{address}/edit").status_code == 404


def test_a_private_command_is_on_no_page_of_anyone_else(signed_in, cast, products):
    address = save(cast, {**sell(name="Mine alone"), "visibility": "private"})
    client, room = signed_in(cast.member), f"/rooms/{cast.room.id}"

    for path in (room, f"{room}/commands", f"{room}/commands/menu", f"{room}/jump"):
        assert "Mine alone" not in client.get(path).text
    for tab in ("", "/run", "/runs", "/revisions", "/revisions/1", "/schedules", "/schedules/new", "/choices"):
        assert client.get(address + tab).status_code == 404


def test_a_new_command_starts_from_one_that_can_be_saved(signed_in, cast):
    client, address = signed_in(cast.owner), f"/rooms/{cast.room.id}/commands/new"

    saved = client.post(address, {"source": json.dumps(client.get(address).context["source"])})["Location"]
    assert "Today" in client.post(f"{saved}/run").text
    client.post(f"{saved}/delete")

    assert client.get(saved).status_code == 404


def test_the_editor_does_not_overwrite_a_change_made_since_it_opened(signed_in, cast, products):
    client, address = signed_in(cast.owner), save(cast, sell())
    form = next(each for each in Page(client.get(f"{address}/edit").text, address).forms if "source" in each.fields)

    def edit(name):
        return client.post(f"{address}/edit", form.fields | {"source": json.dumps(sell(name=name))}, headers=HTMX)

    assert [edit("First").status_code, edit("Second").status_code] == [204, 409]


def test_a_form_whose_opened_state_is_damaged_saves_nothing(signed_in, cast, products):
    form = {"source": json.dumps(sell()), "opened": "1" * 5000}

    assert signed_in(cast.owner).post(f"{save(cast, sell())}/edit", form, headers=HTMX).status_code == 422


def test_a_trigger_can_be_given_any_of_a_rooms_many_commands(signed_in, cast, products):
    common = {"chatroom": cast.room, "author_id": cast.owner.id, "visibility": "chatroom"}
    Command.objects.bulk_create(Command(name=f"Job {n}", agent_tool_name=f"job_{n}", **common) for n in range(300))
    address = f"/rooms/{cast.room.id}/tables/{products.id}/settings/triggers/new?redraw"

    dialog = signed_in(cast.owner).post(address, {"type": "invoke_command"}, headers=HTMX)

    assert dialog.text.count(">Job ") == 300


def test_a_schedule_keeps_text_as_text_and_lets_an_empty_date_follow_the_run(signed_in, cast):
    Sheet(cast, "Notes", [column("Note"), column("Day", "date")])
    step = {"kind": "insert", "table": "Notes", "values": {"Note": "$input.note", "Day": "$input.day"}}
    definition = {"version": 2, "inputs": [column("note"), column("day", "date")], "steps": [step]}
    address = save(cast, {**sell(), "definition": definition})
    timing = {"rhythm": "month_end", "time": "23:00", "weekday": "1", "day": "1"}

    signed_in(cast.owner).post(f"{address}/schedules/new", {**timing, "inputs.note": "it's $user"})

    [schedule] = ok(cast.owner.get(f"{cast.url}/schedules"))["items"]
    assert (schedule["cron"], schedule["inputs"]) == ("0 23 L * *", {"note": "'it''s $user'", "day": "date($due)"})


def test_a_schedule_refuses_a_value_that_no_run_would_take(signed_in, cast, products):
    fields = {"rhythm": "hourly", "weekday": "1", "day": "1", **sale(products, 0)}

    response = signed_in(cast.owner).post(f"{save(cast, sell())}/schedules/new", fields, headers=HTMX)

    assert response.json()["fields"] == {"quantity": "Must be at least 1."}


def test_a_scheduled_run_writes_what_was_filled_in(signed_in, cast):
    columns = [column("amount", "decimal"), column("urgent", "boolean"), column("at", "datetime")]
    columns += [column("who", "user"), column("sides", "multi_select", options=["a", "b"]), column("day", "date")]
    table = Sheet(cast, "Everything", columns)
    step = {"kind": "insert", "table": table.id, "values": {each["name"]: f"$input.{each['name']}" for each in columns}}
    address = save(cast, {**sell(), "definition": {"version": 2, "inputs": columns, "steps": [step]}})
    filled = {"amount": "-.50", "urgent": "true", "at": "2026-03-01T00:30", "who": str(cast.member.id)}
    filled |= {"sides": ["a", "b"], "day": "2026-03-01"}
    fields = {"rhythm": "hourly", "weekday": "1", "day": "1"} | {f"inputs.{name}": filled[name] for name in filled}

    ok(signed_in(cast.owner).post(f"{address}/schedules/new", fields, headers=HTMX), 204)
    [schedule] = ok(cast.owner.get(f"{cast.url}/schedules"))["items"]
    run_schedule(Message(uuid4(), cast.room.id, None, "schedule", {"schedule_id": schedule["id"]}, 0, 1))

    assert table.rows() == [filled | {"amount": "-0.50", "urgent": True, "at": "2026-03-01T00:30:00+00:00"}]


@given(st.sampled_from(list(RHYTHMS)), st.times(), st.sampled_from(list(DAY_NAMES)), st.integers(1, 28))
def test_a_schedule_reads_back_as_it_was_chosen(rhythm, time, weekday, day):
    form = TimingForm({"rhythm": rhythm, "time": f"{time:%H:%M}", "weekday": weekday, "day": day})

    assert form.is_valid()
    expected = RHYTHMS[rhythm][2].format(time=f"{time:%H:%M}", weekday=DAY_NAMES[weekday], day=day)
    assert cron_in_words(form.cleaned_data["cron"]) == expected


def test_query_counts_do_not_grow_with_tables_commands_or_revisions(signed_in, cast, products, queries_for):
    client, room, address = signed_in(cast.owner), f"/rooms/{cast.room.id}", save(cast, sell())
    schedule = {"command_id": address.split("/")[-1], "inputs": {"product": 1, "quantity": 1}, "cron": "0 0 1 1 *"}
    ok(cast.owner.post(f"{cast.url}/schedules", schedule), 201)
    paths = [room, f"{room}/commands", f"{room}/commands/menu", f"{room}/jump", f"{room}/api-tools"]
    paths += [address + tab for tab in ("", "/run", "/revisions", "/schedules", "/edit", "/choices?input=product")]
    few = {path: queries_for(client, path) for path in paths}

    for number in range(4):
        save(cast, sell(make_products(cast, f"More {number}").id, name=f"More {number}"))
        products.add({"Name": f"More {number}"})
        ok(cast.owner.put(f"{cast.url}/commands/{schedule['command_id']}", sell(name=f"Sell {number}")))
        ok(cast.owner.post(f"{cast.url}/schedules", schedule), 201)
        ok(cast.owner.post(f"{cast.url}/api-tools", {"name": f"Tool {number}", "url": "https://example.com"}), 201)

    assert {path: queries_for(client, path) for path in paths} == few


def test_names_in_plain_words_are_bold_and_stay_text():
    assert with_names("Set “<i>” and 「庫存」") == "Set <b>&lt;i&gt;</b> and <b>庫存</b>"


def test_a_small_edit_marks_only_what_changed():
    marked = rewording("Check that “Stock” is at least 5 <", "Check that “Stock” is at least 50 <")

    assert marked == "Check that <b>Stock</b> is at least <del>5</del><ins>50</ins> &lt;"


def test_a_links_choices_follow_the_forms_other_inputs(signed_in, cast, products):
    command = sell()
    command["definition"]["inputs"].reverse()
    command["definition"]["inputs"][1]["where"] = "$row.Stock >= $input.quantity"
    client, address = signed_in(cast.member), save(cast, command)

    offered = client.get(f"{address}/choices", {"input": "product", "inputs.quantity": 20}).json()["items"]

    assert "data-sends-form" in client.get(address).text
    assert [item["label"] for item in offered] == ["Chai"]


def test_a_room_opens_on_its_commands_when_the_composer_is_off(signed_in, cast, settings):
    settings.COMPOSER_CHECKPOINTS = False

    assert signed_in(cast.owner).get(f"/rooms/{cast.room.id}")["Location"] == f"/rooms/{cast.room.id}/commands"
