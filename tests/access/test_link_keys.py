import pytest

from tests.access.commanding import CUSTOMER, run, save
from tests.access.sales import set_rules
from tests.support.agents import answer_in, call_tool, tools_of
from tests.support.tables import Sheet, column, ok, refused

ECHO = {"customer": "$input.customer"}


def miss(response):
    (error,) = refused(response, 422, "invalid_inputs")["errors"]
    return error


def test_keys_are_matched_at_any_depth_as_an_import_matches_them(sales):
    sales.table("Products", column("Name"), column("No", "integer", unique=True)).add({"No": 42}, {"No": 1})
    sales.table("Codes", column("Code", unique=True)).add({"Code": "50% o'ff"}, {"Code": " b "})
    product = {"name": "product", "type": "link", "table": "Products"}
    codes = {"name": "codes", "type": "list", "of": "link", "table": "Codes"}
    inputs = [CUSTOMER | {"required": False}, {"name": "lines", "type": "list", "fields": [product]}, codes]
    command = save(sales, inputs=inputs, output=ECHO | {"lines": "$input.lines", "codes": "$input.codes"})
    lines = [{"product": each} for each in ({"key": 1}, {"key": "042"}, {"key": "42.0"}, 2)]
    given = {"lines": lines, "codes": [{"key": "b"}, {"key": "50% o'ff"}]}
    done = ok(run(sales.rep, command, customer={"key": " Harbour Cafe "}, **given))
    ids = {"customer": sales.own, "lines": [{"product": each} for each in (2, 1, 1, 2)], "codes": [2, 1]}
    assert done["output"] == ok(sales.rep.get(f"{sales.cast.url}/runs/{done['run_id']}"))["inputs"] == ids
    assert ok(run(sales.rep, command, customer={"key": ""}, **given))["output"]["customer"] is None
    tool = f"/private/agent_tools/{sales.cast.room.id}/{command['agent_tool_name']}"
    assert ok(sales.rep.api_key(scopes=["run"]).post(tool, {"inputs": given}))["output"]["codes"] == [2, 1]
    # Record 2 exists, and no product has the number 2.
    assert miss(run(sales.rep, command, codes=[], lines=[lines[0], {"product": {"key": 2}}])) == {
        "path": "inputs.lines[1].product",
        "error": "no_match",
        "message": "lines[1].product matches no record: none in Products has the No '2'.",
    }


@pytest.mark.parametrize(
    "given", [{}, {"id": 1, "key": "a"}, {"key": "a", "more": 1}, {"key": []}, {"key": True}, {"key": "a" * 1001}]
)
def test_a_key_of_the_wrong_shape_is_refused(sales, given):
    error = miss(run(sales.rep, save(sales, inputs=[CUSTOMER]), customer=given))
    assert (error["error"], "key" in error["message"]) == ("invalid_value", True)


def test_a_tool_takes_an_id_or_a_key_and_names_the_key_that_its_caller_can_see(sales):
    staff = sales.table("Staff", column("Name"), column("Tax no", unique=True))
    staff.add({"Name": "Al", "Tax no": "T1"}, {"Name": "Bo", "Tax no": "T2"})
    ok(set_rules(staff, columns={"Tax no": {"read": "in_group('Accounts')"}}))
    who = {"name": "who", "type": "list", "of": "link", "table": "Staff"}
    tool = save(sales, inputs=[who], output={"who": "$input.who"})["agent_tool_name"]
    for person, key_column, key in ((sales.accountant, "Tax no", "T2"), (sales.rep, "Name", "Bo")):
        ways = tools_of(sales.cast, person)[tool]["inputSchema"]["properties"]["who"]["items"]["properties"]
        assert (ways["id"]["type"], ways["key"]["description"].split(".")[0]) == ("integer", f"Its {key_column}")
        given = [1, {"id": 1}, {"id": 1, "key": ""}, {"key": key}, {"id": None, "key": key}]
        assert answer_in(call_tool(sales.cast, person, tool, who=given))["output"]["who"] == [1, 1, 1, 2, 2]


def test_only_rows_that_the_runner_sees_are_matched(sales):
    command, cafe = save(sales, inputs=[CUSTOMER], output=ECHO), {"key": "Harbour Cafe"}
    sales.customers.add({"Name": "Harbour Cafe"})
    assert ok(run(sales.rep, command, customer=cafe))["output"] == {"customer": sales.own}
    assert miss(run(sales.accountant, command, customer=cafe))["error"] == "ambiguous_match"
    hidden, missing = (miss(run(sales.rep, command, customer={"key": key})) for key in ("Hill Bakery", "Nobody"))
    assert str(hidden).replace("Hill Bakery", "Nobody") == str(missing)


@pytest.mark.parametrize("rule", ["in_group('Accounts')", "$row.Name = 'Al' or in_group('Accounts')"])
def test_a_hidden_column_or_cell_is_never_matched(sales, rule):
    staff = sales.table("Staff", column("Name"), column("Tax no", unique=True))
    staff.add({"Name": "Bo", "Tax no": "T1"})
    ok(set_rules(staff, columns={"Tax no": {"read": rule}}))
    command = save(sales, inputs=[{"name": "who", "type": "link", "table": "Staff"}])
    ok(run(sales.accountant, command, who={"key": "T1"}))
    assert miss(run(sales.rep, command, who={"key": "T1"}))["error"] == "no_match"


def test_someone_who_may_not_read_the_table_matches_only_the_labels_that_they_are_offered(sales):
    slots = Sheet(sales.cast, "Slots", [column("Name"), column("Day", "integer")], member_access="none")
    slots.add({"Name": "Early", "Day": 1}, {"Name": "Early", "Day": 2}, {"Name": "Late", "Day": 1})
    slot = {"name": "slot", "type": "link", "table": "Slots", "where": "$row.Day = $input.day"}
    command = save(sales, inputs=[{"name": "day", "type": "integer"}, slot], output={"slot": "$input.slot"})
    assert ok(run(sales.rep, command, day=2, slot={"key": "Early"}))["output"] == {"slot": 2}
    assert miss(run(sales.rep, command, day=2, slot={"key": "Late"}))["error"] == "no_match"
    ok(slots.add_column("Secret", unique=True), 201)
    ok(slots.patch(2, {"Secret": "s"}))
    refusal = miss(run(sales.rep, command, day=2, slot={"key": "s"}))
    assert refusal["message"] == "slot must be a record id, since you can see no key of Slots."


@pytest.mark.parametrize("successor", [[], [{"Name": "Gone"}]])
def test_a_repeat_gets_the_first_answer_whatever_the_key_matches_by_then(sales, successor):
    sales.customers.add({"Name": "Gone"})
    command = save(sales, inputs=[CUSTOMER], steps=[{"kind": "delete", "table": "Customers", "row": "$input.customer"}])

    def send(key):
        body = {"inputs": {"customer": {"key": key}}}
        return sales.cast.owner.post(command["execute_path"], body, headers={"Idempotency-Key": "k"})

    miss(send("Mistyped"))
    first = ok(send("Gone"))
    sales.customers.add(*successor)
    assert ok(send("Gone")) == first
    refused(send("Hill Bakery"), 422, "idempotency_key_reused")
    assert len(sales.customers.rows()) == 2 + len(successor)
