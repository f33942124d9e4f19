import json

import pytest
from playwright.sync_api import expect

from chatrooms.core.errors import Refusal
from chatrooms.tables.reads.rule_conditions import truths_for
from chatrooms.tables.schema.loading import room_snapshot
from commands.authoring.catalog import find_command
from composer.agent.room import describe_room
from composer.workflows.engine.room import offered_commands
from tests.access.commanding import ACCOUNTS, CUSTOMER, request, run, save
from tests.access.sales import fails_if, set_rules
from tests.support.browser import look
from tests.support.tables import ok, refused


@pytest.fixture
def closing(sales):
    return save(sales, run_if=ACCOUNTS)


def leave_accounts(sales):
    ok(sales.cast.owner.patch(f"{sales.cast.url}/groups/{sales.accounts}", {"user_ids": []}))


def mcp(sales, person, method, **params):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return ok(
        person.post(
            f"/mcp/chatroom/{sales.cast.room.id}", body, headers={"Accept": "application/json, text/event-stream"}
        )
    )


def listings(sales, person, signed_in):
    pages, room = signed_in(person), f"/rooms/{sales.cast.room.id}"
    return [
        person.get(f"{sales.cast.url}/commands").content.decode(),
        person.get(f"/private/agent_tools/{sales.cast.room.id}").content.decode(),
        *(pages.get(f"{room}/{path}").content.decode() for path in ("commands", "commands/menu", "tables")),
        str(mcp(sales, person, "tools/list")),
        describe_room(person.access, ""),
        str(offered_commands(person.access)),
    ]


def test_it_is_listed_only_while_its_condition_holds(sales, closing, signed_in):
    assert all("Close month" in each for each in listings(sales, sales.accountant, signed_in))
    assert not any("Close month" in each for each in listings(sales, sales.rep, signed_in))
    leave_accounts(sales)
    assert not any("Close month" in each for each in listings(sales, sales.accountant, signed_in))


def test_it_is_missing_by_every_route(sales, closing, signed_in):
    ok(run(sales.accountant, closing))
    rep, url = sales.rep, closing["url"]
    for response in [
        run(rep, closing),
        *(rep.get(url + path) for path in ("", "/revisions", "/words", "/schema")),
        rep.put(url, request()),
        rep.delete(url),
        rep.post(f"{url}/dry-run", {}),
        rep.post(f"/private/agent_tools/{sales.cast.room.id}/close_month", {}),
        rep.post(f"{sales.cast.url}/schedules", {"command_id": closing["id"], "cron": "0 9 * * *"}),
    ]:
        assert refused(response, 404, "not_found")["message"] == "Command not found."
    for path in ("", "/run", "/runs", "/revisions", "/edit", "/runners", "/runners/preview", "/choices", "/schedules"):
        assert signed_in(rep).get(closing["page"] + path).status_code == 404, path
    answer = str(mcp(sales, rep, "tools/call", name="close_month", arguments={}))
    assert answer == str(mcp(sales, rep, "tools/call", name="nothing", arguments={})).replace("nothing", "close_month")
    with pytest.raises(Refusal):
        find_command(rep.access, "Close month")


def test_a_save_keeps_it_unless_it_says_null(sales, closing):
    owner = sales.cast.owner
    assert ok(owner.put(closing["url"], request(description="Edited")))["run_if"] == ACCOUNTS
    refused(run(sales.rep, closing), 404, "not_found")
    assert ok(owner.put(closing["url"], request(run_if=None)))["run_if"] is None
    ok(run(sales.rep, closing))


@pytest.mark.parametrize(
    ("run_if", "error"),
    [("in_group('Acounts')", "unknown_group"), ("$row.Rep = $user", "unknown_variable"), ("", "syntax_error")],
)
def test_a_faulty_one_is_reported(sales, run_if, error):
    refusal = refused(
        sales.cast.owner.post(f"{sales.cast.url}/commands", request(run_if=run_if)), 422, "invalid_command"
    )
    assert (refusal["errors"][0]["path"], refusal["errors"][0]["error"]) == ("run_if", error)


@pytest.mark.parametrize("run_if", [False, "null", "$user.department = 'Sales'"])
def test_false_or_empty_means_no(sales, run_if):
    refused(run(sales.rep, save(sales, run_if=run_if)), 404, "not_found")


def test_an_editor_who_fails_it_can_mend_it_but_not_run_it(sales, closing, signed_in):
    owner = sales.cast.owner
    refused(run(owner, closing), 404, "not_found")
    refused(owner.post(f"{closing['url']}/dry-run", {}), 404, "not_found")
    assert ok(owner.get(f"{sales.cast.url}/commands"))["items"] == []
    assert ok(owner.get(closing["url"]))["can_run"] is False
    assert closing["page"] in signed_in(owner).get(f"/rooms/{sales.cast.room.id}/commands").content.decode()


def test_going_back_to_a_revision_does_not_change_it(sales, signed_in):
    command, pages = save(sales), signed_in(sales.cast.owner)
    ok(sales.cast.owner.put(command["url"], request(description="Second", run_if=ACCOUNTS)))
    source = pages.get(f"{command['page']}/edit?revision=1").context["source"]
    pages.post(f"{command['page']}/edit", {"source": json.dumps(source), "restoring": "1"})
    now = ok(sales.accountant.get(command["url"]))
    assert (now["revision"], now["description"], now["run_if"]) == (3, "", ACCOUNTS)


def test_a_call_is_no_way_around_it(sales):
    inner, call = save(sales), {"kind": "call", "command": "Close month"}
    outer = save(sales, "Outer", steps=[call])
    ok(run(sales.rep, outer))
    ok(sales.cast.owner.put(inner["url"], request(run_if=ACCOUNTS)))
    refused(run(sales.rep, outer), 404, "not_found")
    ok(run(sales.accountant, outer))
    for name in ("Close month", "Close mont"):
        draft = request("Mine", steps=[call | {"command": name}])
        (error,) = ok(sales.rep.post(f"{sales.cast.url}/commands/validate", draft))["errors"]
        assert (error["error"], "Close month" in error.get("hint", "")) == ("unknown_command", False)


def test_it_is_checked_again_when_a_run_is_approved(sales):
    owner = sales.cast.owner
    sales.orders.gate(on=["insert"], approver_ids=[str(owner.id)])
    command = save(sales, steps=[{"kind": "insert", "table": "Orders", "values": {"Item": "'jam'"}}], run_if=ACCOUNTS)
    waiting = ok(run(sales.accountant, command), 202)
    leave_accounts(sales)
    owner.post(f"{sales.cast.url}/runs/{waiting['run_id']}/approve", {})
    assert ok(owner.get(f"{sales.cast.url}/runs/{waiting['run_id']}"))["status"] == "failed"
    assert "jam" not in sales.orders.values("Item")


def test_the_page_sets_it_by_groups_or_by_typing(sales, visit):
    sales.group("Bob's team", sales.rep)
    command = save(sales, output={"credit": "$input.customer.Note"}, inputs=[CUSTOMER])
    ok(set_rules(sales.customers, columns={"Note": {"read": ACCOUNTS}}))
    page = visit(sales.cast.owner, command["page"])
    expect(page.get_by_text("Customers.Note")).to_be_visible()
    page.get_by_role("button", name="Choose who may run it").click()
    condition, words = page.get_by_label("Only when this is true"), page.locator("#runners-words")
    page.get_by_label("Accounts").check()
    page.get_by_label("Bob's team").check()
    expect(condition).to_have_value("in_group('Accounts') or in_group('Bob''s team')")
    look(page, "runners")
    condition.fill("in_group('Acounts')")
    expect(words).to_contain_text("no group 'Acounts'")
    condition.fill(ACCOUNTS)
    expect(page.get_by_label("Accounts", exact=True)).to_be_checked()
    expect(page.get_by_label("Bob's team")).not_to_be_checked()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("you are not among those who may run it")).to_be_visible()
    # Whoever may now run it may also read the note.
    expect(page.get_by_text("Customers.Note")).to_have_count(0)
    look(page, "barred-editor")
    assert ok(sales.accountant.get(command["url"]))["run_if"] == ACCOUNTS


def test_everyone_is_asked_about_at_once_and_a_condition_fails_only_for_some(sales):
    accountant, rep = sales.accountant.user.id, sales.rep.user.id
    fragile = f"not ({fails_if(ACCOUNTS)})"
    found = truths_for(room_snapshot(sales.cast.owner.access), [accountant, rep], [ACCOUNTS, fragile, "$user.nmae"])
    assert list(found[accountant].values()) == [True, None, None]
    assert found[rep][ACCOUNTS] is False and found[rep][fragile] is not None
