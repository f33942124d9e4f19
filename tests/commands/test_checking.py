import pytest

from commands.authoring.saving import validate_command
from tests.commands.desk import example
from tests.support.definitions import command, given, step
from tests.support.tables import column, ok, refused

PRODUCT = step("get", "p", table="Products", where="$row.SKU = 'A'")


def take(value, **target):
    return step("update", table="Products", **(target or {"row": "$p"}), values={"Stock": value})


def flat(*actions, **definition):
    return {"name": "Flat", "definition": {"version": 1, "actions": [*actions], **definition}}


def test_one_pass_reports_wrong_shapes_names_and_types_together(desk):
    request = command(
        step("get", "p", table="Product", where="$row.SKU = $input.sku"),
        step("for_each", "line", in_="$input.lines", stop=1, steps=[take("$row.Stok - $line.qty", where="$row.Stock")]),
        step("create", "made", table="Orders"),
        step("assert", that="$p.Stock > $made.Total and $input.n"),
        inputs=[
            given("sku", "string"),
            given("n", "integer"),
            given("lines", "list", fields=[given("qty", "integer")]),
        ],
        outputs={},
    )
    report = desk.report(request | {"visibility": "public"})
    assert [(each["path"], each["error"], each.get("hint")) for each in report["errors"]] == [
        ("visibility", "invalid_shape", None),
        ("definition.outputs", "unknown_key", "Did you mean output?"),
        ("definition.inputs[0].type", "unknown_type", "Did you mean text?"),
        ("definition.steps[0].table", "unknown_table", "Did you mean Products?"),
        ("definition.steps[1].stop", "unknown_key", "Did you mean steps?"),
        ("definition.steps[1].steps[0].where", "type_mismatch", "Compare it with something, or write not is_empty(…)."),
        ("definition.steps[1].steps[0].values.Stock", "unknown_column", "Did you mean Stock?"),
        ("definition.steps[2].kind", "unknown_kind", "Did you mean insert?"),
        ("definition.steps[3].message", "missing_key", None),
        ("definition.steps[3].that", "type_mismatch", "Compare it with something, or write not is_empty(…)."),
    ]
    assert report["errors"][-1]["position"] == {"start": 27, "end": 35}


@pytest.mark.parametrize(
    ("steps", "path", "error"),
    [
        ([PRODUCT, PRODUCT], "steps[1].name", "duplicate_name"),
        ([step("let", "row", value=1)], "steps[0].name", "reserved_name"),
        ([step("let", "$x", value=1)], "steps[0].name", "invalid_name"),
        ([step("let", "x", value=[1])], "steps[0].value", "invalid_shape"),
        ([step("set", "x", value=1)], "steps[0].name", "unknown_variable"),
        ([PRODUCT, step("set", "p", value=1)], "steps[1].name", "not_a_variable"),
        ([step("let", "x", value=1), step("set", "x", value="'a'")], "steps[1].value", "type_mismatch"),
        ([step("if", condition=True, then=[PRODUCT]), take(1)], "steps[1].row", "unknown_variable"),
        ([PRODUCT, take("$row.Stock / 2")], "steps[1].values.Stock", "type_mismatch"),
        ([PRODUCT, take(None)], "steps[1].values.Stock", "missing_value"),
        ([PRODUCT, take(1, row="$p", where=True)], "steps[1]", "invalid_shape"),
        ([PRODUCT, step("delete", table="Orders", row="$p")], "steps[1].row", "type_mismatch"),
        ([step("delete", table="Orders")], "steps[0]", "invalid_shape"),
        ([step("get", table="Orders")], "steps[0].where", "missing_key"),
        ([step("find", "o", table="Orders", order_by=["-Totl"])], "steps[0].order_by[0]", "unknown_column"),
        ([step("insert", table="Orders", values={})], "steps[0].values", "missing_value"),
        ([step("insert", table="Orders", values={"Custmer": "'a'"})], "steps[0].values.Custmer", "unknown_column"),
        ([step("insert", table="Orders", values={"Customer": "Ada"})], "steps[0].values.Customer", "bare_word"),
        (
            [step("upsert", table="Orders", key=["Total"], values={"Customer": "'a'"})],
            "steps[0].key[0]",
            "missing_value",
        ),
        ([step("for_each", in_="1", steps=[])], "steps[0].in", "type_mismatch"),
        ([step("call", command="Nothing")], "steps[0].command", "unknown_command"),
        (["get"], "steps[0]", "invalid_shape"),
        ([], "steps", "invalid_shape"),
    ],
)
def test_a_slip_gives_one_error_at_its_place(desk, steps, path, error):
    assert desk.errors(command(*steps)) == [(path, error)]


@pytest.mark.parametrize(
    ("declaration", "key", "error"),
    [
        ({}, "type", "missing_key"),
        ({"type": "select"}, "options", "missing_key"),
        ({"type": "text", "scale": 2}, "scale", "unknown_key"),
        ({"type": "text", "of": "text"}, "of", "unknown_key"),
        ({"type": "integer", "min": 2, "max": 1}, "min", "invalid_shape"),
        ({"type": "date", "default": "$today"}, "default", "invalid_default"),
        ({"type": "text", "pattern": "("}, "pattern", "invalid_pattern"),
        ({"type": "text", "pattern": r"\p{Han}"}, "pattern", "invalid_pattern"),
        ({"type": "list", "of": "list"}, "of", "invalid_shape"),
        ({"type": "link", "table": "Orders", "where": "$row.Totl > 1"}, "where", "unknown_column"),
    ],
)
def test_a_wrong_input_gives_one_error(desk, declaration, key, error):
    request = command(inputs=[{"name": "x", **declaration}], output={"x": "$input.x"})
    assert desk.errors(request) == [(f"inputs[0].{key}", error)]


def test_version_1_errors_point_at_actions(desk):
    request = flat(
        {"type": "create_record", "table": "Orders", "values": {"Customer": "$input.a + 1", "Status": "lost"}},
        {"type": "update_record", "table": "Orders", "for_each": "$input.nothing", "values": {"Totl": "1.5"}},
        {"type": "remove", "table": "Orders"},
    )
    assert sorted(desk.errors(request)) == [
        ("actions[0].values.Customer", "invalid_reference"),
        ("actions[0].values.Status", "unknown_option"),
        ("actions[1].for_each", "unknown_field"),
        ("actions[1].record", "missing_key"),
        ("actions[1].values.Totl", "unknown_column"),
        ("actions[2].type", "invalid_shape"),
    ]


def test_version_1_literals_are_json_forms(desk, cast, sheet):
    columns = [("Note", "text"), ("Price", "decimal"), ("Day", "date"), ("By", "user")]
    things = sheet("Things", *(column(*each) for each in columns), column("Tags", "multi_select", options=["a", "b"]))
    values = {"Note": "$$5 it's", "Price": "9.90", "Day": "2026-03-01", "By": "$user", "Tags": ["b"]}
    request = flat(
        {"type": "create_record", "table": "Things", "values": values},
        {"type": "update_record", "table": "Products", "record": desk.a, "values": {"Stock": -1}},
        {"type": "delete_record", "table": "Products", "record": "$item", "for_each": "$input.ids"},
        inputs=[given("ids", "list", of="link", table="Products")],
    )
    ok(desk.execute(desk.save(request), ids=[desk.b, desk.c]))
    assert things.rows() == [values | {"Note": "$5 it's", "By": str(cast.owner.id)}]
    assert desk.products.values("Stock") == [-1]


def test_an_ambiguous_column_lists_its_ids(desk, sheet):
    twins = sheet("Twins", column("Name"), column("Name"))
    ids = [each["id"] for each in ok(twins.by.get(twins.url))["columns"]]
    (error,) = desk.report(command(step("insert", table="Twins", values={"Name": "'a'"})))["errors"]
    assert error["error"] == "ambiguous_column" and all(each in error["message"] for each in ids)
    insert = step("insert", table="Twins", values={ids[1]: "'a'"})
    assert desk.save(command(insert))["definition"]["steps"] == [insert]


def test_saving_an_invalid_command_is_a_422_with_the_report(desk, cast):
    request = command(take(1))
    assert (
        refused(cast.owner.post(desk.url, request), 422, "invalid_command")["errors"] == desk.report(request)["errors"]
    )


@pytest.mark.parametrize("body", [[], "x", {}, {"name": "x", "definition": 3}, {"name": " ", "definition": {}}])
def test_any_json_gets_a_report(desk, body):
    assert desk.errors(body)


def test_an_unmanaged_table_gives_nothing_away(desk, cast):
    ok(cast.owner.patch(desk.products.url, {"member_access": "none"}))
    request = command(step("find", "a", table="Products", where="$row.Stok > 1"), step("find", "b", table="Product"))
    assert desk.errors(request, by=cast.member) == [
        ("steps[0].table", "forbidden"),
        ("steps[1].table", "unknown_table"),
    ]
    assert "Products" not in desk.report(request, by=cast.member)["errors"][1]["hint"]


def test_proposed_tables_are_checked_as_if_they_existed(cast):
    tables = example("place-order.tables")
    assert validate_command(cast.member.access, example("place-order"), proposed_tables=tables).valid
    assert not validate_command(cast.member.access, example("place-order")).valid


def test_the_example_draws_no_advice(desk):
    assert desk.advisories(example("place-order")) == []


STALE = take("$p.Stock - 1")


@pytest.mark.parametrize(
    ("steps", "paths"),
    [
        ([STALE], []),
        ([STALE, STALE], ["steps[2].values.Stock"]),
        ([STALE, take("$row.Stock - 1")], []),
        ([step("for_each", in_="[1, 2]", steps=[STALE])], ["steps[1].steps[0].values.Stock"]),
        ([step("if", condition=True, then=[STALE], else_=[STALE])], []),
    ],
)
def test_advice_on_stale_snapshots(desk, steps, paths):
    assert desk.advisories(command(PRODUCT, *steps)) == [(path, "stale_snapshot") for path in paths]


def test_advice_on_unused_inputs_and_wheres_that_ignore_them(desk):
    inputs = [given("sku")]
    assert desk.advisories(command(take(0, where="$row.Stock > 0"), inputs=inputs)) == [
        ("steps[0].where", "where_ignores_inputs"),
        ("inputs[0]", "unused_input"),
    ]
    through_a_variable = [step("let", "x", value="upper($input.sku)"), take(0, where="$row.SKU = $x")]
    assert desk.advisories(command(*through_a_variable, inputs=inputs)) == []


def test_advice_on_arithmetic_with_an_upserts_empty_row(desk):
    upsert = step("upsert", table="Orders", key=["Customer"], values={"Customer": "'a'", "Total": "$row.Total + 1"})
    assert desk.advisories(command(upsert)) == [("steps[0].values.Total", "empty_row_in_upsert")]
