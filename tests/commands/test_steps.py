import pytest

from tests.support.definitions import command, given, step
from tests.support.tables import column, ok, refused


def product(name="p", sku="A", **keys):
    return step("get", name, table="Products", where=f"$row.SKU = '{sku}'", **keys)


def everything(name="all", **keys):
    return step("find", name, table="Products", **keys)


def test_get_refuses_no_match_with_its_message(desk):
    lookup = step("get", "p", table="Products", where="$row.SKU = $input.sku", message="No {$input.sku} here")
    detail = refused(desk.attempt(command(lookup, inputs=[given("sku")]), sku="Z"), 409, "row_not_found")
    assert (detail["message"], detail["step"], detail["path"]) == ("No Z here", "p", "definition.steps[0]")


def test_get_refuses_several_matches_unless_ordered(desk):
    lookup = step("get", "p", table="Products", where="$row.[Unit price] = 4", optional=True)
    refused(desk.attempt(command(lookup)), 409, "ambiguous_row")
    assert desk.output(command(lookup | {"order_by": []}, output={"sku": "$p.SKU"})) == {"sku": "B"}
    assert desk.output(command(lookup | {"order_by": ["Stock"]}, output={"sku": "$p.SKU"})) == {"sku": "C"}


def test_an_optional_get_is_empty_each_time_that_nothing_matches(desk):
    lookup = step("get", "p", table="Products", where="$row.SKU = $sku", optional=True)
    loop = step(
        "for_each", "sku", in_="['A', 'Z']", steps=[lookup, step("set", "seen", value="append($seen, $p.Stock)")]
    )
    assert desk.output(command(step("let", "seen", value="[]"), loop, output={"x": "$seen"})) == {"x": [10, None]}


def test_find_sorts_with_ties_in_creation_order_and_empties_last(desk):
    desk.orders.add(*({"Customer": name, "Total": total} for name, total in zip("abcd", [5, None, 9, 5], strict=True)))
    for order_by, expected in [("Total", "adcb"), ("-Total", "cadb"), ("-id", "dcba")]:
        found = step("find", "o", table="Orders", order_by=[order_by])
        assert desk.output(command(found, output={"x": "$o.Customer"})) == {"x": list(expected)}


@pytest.mark.parametrize(("limit", "count"), [(2, 2), (0, 0), (-1, 0), (None, 3)])
def test_finds_limit_may_be_an_expression(desk, limit, count):
    request = command(
        everything(limit="$input.n"), inputs=[given("n", "integer", required=False)], output={"n": "count($all)"}
    )
    assert desk.output(request, n=limit) == {"n": count}


def test_an_autonumber_sorts_by_its_number(desk, sheet):
    sheet("Invoices", column("No", "autonumber", prefix="INV-")).add(*[{}] * 10)
    last = step("get", "last", table="Invoices", order_by=["-No"])
    assert desk.output(command(last, output={"no": "$last.No"})) == {"no": "INV-10"}


def test_variables_widen_to_fit_their_sets(desk):
    starts = [step("let", "total", value=0), step("let", "best", value=None), step("let", "rows", value="[]")]
    body = [
        step("set", "total", value="$total + $p.[Unit price] / 8"),
        step("set", "rows", value="append($rows, $p)"),
        step("if", condition="is_empty($best) or $p.Stock < $best.Stock", then=[step("set", "best", value="$p")]),
    ]
    output = {"total": "$total", "best": "$best.SKU", "rows": "$rows"}
    request = command(*starts, everything(), step("for_each", "p", in_="$all", steps=body), output=output)
    assert desk.output(request) == {"total": "1.3125", "best": "C", "rows": [desk.a, desk.b, desk.c]}


def test_a_loop_has_an_index_a_fixed_list_and_may_stop_early(desk):
    body = [step("set", "items", value="append($items, $n * $i)")]
    loop = step("for_each", "n", in_="$items", index="i", steps=body)
    start = step("let", "items", value="[5, 6, 7]")
    assert desk.output(command(start, loop, output={"x": "$items"})) == {"x": [5, 6, 7, 5, 12, 21]}
    assert desk.output(command(start, loop | {"while": "$n < 7"}, output={"x": "$items"})) == {"x": [5, 6, 7, 5, 12]}


def test_if_takes_else_when_a_side_is_empty(desk):
    branch = step(
        "if",
        condition="if($input.n > 0, true, false)",
        then=[step("set", "x", value=1)],
        else_=[step("set", "x", value=2)],
    )
    request = command(
        step("let", "x", value=0), branch, inputs=[given("n", "integer", required=False)], output={"x": "$x"}
    )
    assert [desk.output(request, n=n)["x"] for n in (1, 0, None)] == [1, 2, 2]


def test_a_forbidden_assert_is_a_403(desk):
    guard = step("assert", that="$user.role = 'company_manager'", message="Not for {$user.role}s", forbidden=True)
    assert refused(desk.attempt(command(guard)), 403, "forbidden")["message"] == "Not for members"


def test_a_named_row_is_a_snapshot_and_a_link_sees_later_writes(desk):
    change = step("update", "after", table="Products", row="$p", values={"Stock": "$row.Stock - 1"})
    output = {"before": "$p.Stock", "after": "$after.Stock", "live": "$input.p.Stock"}
    request = command(product(), change, inputs=[given("p", "link", table="Products")], output=output)
    assert desk.output(request, p=desk.a) == {"before": 10, "after": 9, "live": 9}


def test_update_by_where_or_by_list_gives_the_new_rows_in_creation_order(desk):
    values, output = {"Stock": "$row.Stock + 1"}, {"x": "$changed.Stock"}
    by_where = step("update", "changed", table="Products", where="$row.Stock < 10", values=values)
    assert desk.output(command(by_where, output=output)) == {"x": [6, 1]}
    by_list = step("update", "changed", table="Products", row="$all", values=values)
    assert desk.output(command(everything(order_by=["Stock"]), by_list, output=output)) == {"x": [11, 6, 1]}


@pytest.mark.parametrize("name", [None, "gone"])
@pytest.mark.parametrize("target", [{"where": "$row.Stock > 99"}, {"row": 999}, {"row": "[999]"}])
@pytest.mark.parametrize("keys", [{"kind": "delete"}, {"kind": "update", "values": {"Stock": 1}}])
def test_a_write_that_matches_nothing_fails_unless_optional(desk, keys, target, name):
    write = step(name=name, table="Products", **keys, **target)
    refused(desk.attempt(command(write)), 409, "row_not_found")
    assert ok(desk.attempt(command(write | {"optional": True})))["effects"] == []


def test_deleting_a_linked_row_is_a_constraint_violation(desk):
    desk.lines.add({"Order": desk.orders.add({"Customer": "Ada"})[0], "Product": desk.a})
    detail = refused(
        desk.attempt(command(product(), step("delete", table="Products", row="$p"))), 409, "constraint_violation"
    )
    assert detail["path"] == "definition.steps[1]"


def test_upsert_adds_and_then_changes(desk):
    values = {"SKU": "$sku", "Stock": "coalesce($row.Stock, 0) + 1", "Unit price": "coalesce($row.[Unit price], 7)"}
    body = [
        step("upsert", "p", table="Products", key=["SKU"], values=values),
        step("set", "n", value="append($n, $p.Stock)"),
    ]
    loop = step("for_each", "sku", in_="['A', 'N', 'N']", steps=body)
    assert ok(desk.execute(desk.save(command(step("let", "n", value="[]"), loop, output={"n": "$n"}))))["output"] == {
        "n": [11, 1, 2]
    }
    assert desk.products.values("Unit price") == ["2.50", "4.00", "4.00", "7.00"]


def test_upsert_refuses_a_key_that_several_rows_share(desk):
    desk.orders.fill("Customer", ["Ada", "Ada"])
    upsert = step("upsert", table="Orders", key=["Customer"], values={"Customer": "'Ada'", "Total": 1})
    refused(desk.attempt(command(upsert)), 409, "ambiguous_row")


@pytest.mark.parametrize(
    ("inputs", "note"), [({}, "kept"), ({"note": None}, None), ({"note": ""}, None), ({"note": "new"}, "new")]
)
def test_an_omitted_optional_input_leaves_the_column_or_takes_its_default(desk, sheet, inputs, note):
    notes = sheet("Notes", column("Note", default="kept"))
    notes.add({})
    optional = given("note", required=False)
    writes = [
        step("update", table="Notes", row=1, values={"Note": "$input.note"}),
        step("insert", table="Notes", values={"Note": "$input.note"}),
    ]
    per_item = step(
        "for_each", "each", in_="$input.items", steps=[step("insert", table="Notes", values={"Note": "$each.note"})]
    )
    inner = desk.save(
        command(*writes, per_item, name="Inner", inputs=[optional, given("items", "list", fields=[optional])])
    )
    outer = command(
        step("call", command="Inner", inputs={"note": "$input.note", "items": "$input.items"}),
        inputs=inner["definition"]["inputs"],
    )
    ok(desk.execute(desk.save(outer), **inputs, items=[inputs]))
    assert notes.values("Note") == [note] * 3


def test_autonumbers_have_no_gaps_across_failures_dry_runs_and_direct_writes(desk, sheet):
    tickets = sheet("Tickets", column("No", "autonumber", prefix="T-"))
    twice = step("for_each", in_="[1, 2]", steps=[step("insert", table="Tickets", values={})])
    request = command(twice, step("assert", that="$input.ok", message="No"), inputs=[given("ok", "boolean")])
    saved = desk.save(request)
    ok(desk.execute(saved, ok=True))
    refused(desk.execute(saved, ok=False), 409, "assertion_failed")
    ok(desk.attempt(request, ok=True))
    tickets.add({})
    ok(desk.execute(saved, ok=True))
    assert tickets.values("No") == [f"T-{number}" for number in range(1, 6)]


@pytest.mark.parametrize(
    ("values", "error"),
    [
        ({"Total": "$row.Total + 1"}, "empty_operand"),
        ({"Total": "6 / 0"}, "arithmetic_error"),
        ({"Status": "lower('LOST')"}, "constraint_violation"),
        ({"Customer": "trim(' ')"}, "constraint_violation"),
    ],
)
def test_a_value_that_cannot_be_written_fails_by_name(desk, values, error):
    desk.orders.add({"Customer": "Ada"})
    detail = refused(desk.attempt(command(step("update", table="Orders", row=1, values=values))), 409, error)
    assert detail["path"] == "definition.steps[0]"


def test_a_write_rounds_half_away_from_zero_and_a_variable_does_not(desk):
    insert = step("insert", "o", table="Orders", values={"Customer": "'Ada'", "Total": "$x"})
    request = command(step("let", "x", value="-1 / 8"), insert, output={"x": "$x", "kept": "$o.Total"})
    assert desk.output(request) == {"x": "-0.125", "kept": "-0.13"}


def test_output_lists_objects(desk):
    cheaper = {"from": "filter($all, $item.Stock > 5)", "fields": ["id", "Unit price"]}
    output = {"all": {"from": "$all", "fields": {"sku": "$item.SKU", "row": "$item", "others": cheaper}}}
    assert desk.output(command(everything(limit=1), output=output)) == {
        "all": [{"sku": "A", "row": desk.a, "others": [{"id": desk.a, "Unit price": "2.50"}]}]
    }


def test_text_stays_text_wherever_it_is_written(desk):
    nasty = "'); DROP TABLE x; --\n$w$ %s \\ 台北"
    literal = "'" + nasty.replace("'", "''") + "'"
    assert desk.output(command(step("let", "x", value=literal), output={nasty: "$x"})) == {nasty: nasty}
    failing = desk.save(command(step("assert", nasty, that=False, message=nasty)))
    detail = refused(desk.execute(failing), 409, "assertion_failed")
    assert (detail["message"], detail["step"]) == (nasty, nasty)
