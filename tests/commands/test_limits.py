import pytest

from chatrooms.tables import limits as run_limits
from commands.language import limits
from tests.support.definitions import command, given, step
from tests.support.tables import ok, refused

ADD = step("insert", table="Orders", values={"Customer": "'a'"})
NUMBERS = given("items", "list", of="integer")


def nested(depth):
    return step("if", condition=True, then=[nested(depth - 1)]) if depth else ADD


def limit_message(desk, request):
    (error,) = desk.report(request)["errors"]
    assert error["error"] == "limit_exceeded"
    return error["message"]


def test_500_steps(desk):
    assert ok(desk.execute(desk.save(command(*[ADD] * 500))))["effect_count"] == 500
    assert "500 steps" in limit_message(desk, command(step("if", condition=True, then=[ADD] * 500)))


def test_nesting_8(desk):
    ok(desk.attempt(command(nested(8))))
    assert "nesting" in limit_message(desk, command(nested(9)))


def test_call_depth_8(desk):
    desk.save(command(ADD, name="0"))
    for depth in range(1, 9):
        deepest = desk.save(command(step("call", command=str(depth - 1)), name=str(depth)))
    ok(desk.execute(deepest))
    assert "call depth" in limit_message(desk, command(step("call", command="8")))


def test_a_large_definition_cannot_multiply_through_calls(cast, desk, monkeypatch):
    def texts(count, **keys):
        return command(output={f"o{n}": f"'{'x' * 3990}'" for n in range(count)}, **keys)

    assert "1,000,000 characters" in limit_message(desk, texts(250))
    callee, calls = desk.save(texts(1, name="Callee")), [step("call", command="Callee")] * 10
    caller = desk.save(command(*calls))
    refused(cast.owner.put(desk.url_of(callee), texts(30, name="Callee")), 409, "in_use")
    desk.save(texts(26, name="Large"))
    assert "1,000,000 characters" in limit_message(desk, command(*[step("call", command="Large")] * 10, name="Other"))
    monkeypatch.setattr(limits, "CHARACTERS_WITH_CALLS", 1000)
    ok(desk.execute(caller))


def test_calls_cannot_multiply_without_end(desk):
    desk.save(command(*[step("if", condition=True, then=[])] * 400, name="Long"))
    report = desk.report(command(*[step("call", command="Long")] * 400))
    assert "5,000 steps" in report["errors"][0]["message"]


def test_4000_characters_an_expression(desk):
    assert desk.errors(command(step("let", "x", value=f"'{'a' * 3998}'"))) == []
    assert "4,000" in limit_message(desk, command(step("let", "x", value=f"'{'a' * 3999}'")))


def test_10000_items_a_list(desk):
    saved = desk.save(command(inputs=[NUMBERS], output={"n": "count($input.items)"}))
    assert ok(desk.execute(saved, items=[1] * 10_000))["output"] == {"n": 10_000}
    assert "10,000" in refused(desk.execute(saved, items=[1] * 10_001), 422, "invalid_inputs")["message"]


@pytest.mark.parametrize(
    ("limit", "value", "word"), [("ROWS_PER_RUN", 50, "records"), ("RUN_SECONDS", 0.05, "seconds")]
)
def test_a_run_past_its_rows_or_time_writes_nothing(desk, monkeypatch, limit, value, word):
    loops = step("for_each", "a", in_="$input.items", steps=[step("for_each", "b", in_="$input.items", steps=[ADD])])
    saved = desk.save(command(loops, inputs=[NUMBERS]))
    monkeypatch.setattr(run_limits, limit, value)
    assert word in refused(desk.execute(saved, items=[1] * 300), 409, "limit_exceeded")["message"]
    assert desk.orders.rows() == []


# Each would make 70 to 130 MB, which is past the limit and harmless if the limit is lost.
MEGABYTE = "replace(replace('" + "a" * 100 + "', 'a', '" + "a" * 100 + "'), 'a', '" + "a" * 100 + "')"
DOUBLINGS = "range(1, 7)"


def looping(start, times, value):
    again = step("for_each", "n", in_=times, steps=[step("set", "x", value=value)])
    return command(step("let", "big", value=MEGABYTE), step("let", "x", value=start), again)


def making(value):
    return command(step("let", "big", value=MEGABYTE), output={"made": value})


GROWING = {
    "&": looping("$big", DOUBLINGS, "$x & $x"),
    "text of a list": looping("$big", DOUBLINGS, "text([$x, $x])"),
    "concat": looping("[$big]", DOUBLINGS, "concat($x, $x)"),
    "append in place": looping("[]", "range(1, 70)", "append($x, $big)"),
    "small appends": looping("[]", "range(1, 10000)", "append($x, substring($big, 1, 7000))"),
    "append": looping("[]", "range(1, 9)", "append(" * 8 + "$x" + ", $big)" * 8),
    "map": making("count(map(range(1, 70), $big))"),
    "nested map": making("count(map(range(1, 70), map(range(1, 1000), substring($big, 1, 1000))))"),
    "separator": making("len(join(range(1, 70), $big))"),
    "objects": making({"from": "range(1, 70)", "fields": {"big": "$big"}}),
}


@pytest.mark.parametrize("way", GROWING)
def test_a_text_or_list_stops_growing_at_32_mb(desk, way):
    assert "32 MB" in refused(desk.attempt(GROWING[way]), 409, "limit_exceeded")["message"]


@pytest.mark.parametrize(
    "value",
    [f"count(map(range(1, 70), {MEGABYTE}))", "count(" + "map(" * 7 + f"[{MEGABYTE}]" + ", $item & $item)" * 7 + ")"],
    ids=["map", "&"],
)
def test_a_filter_stops_growing_too(desk, value):
    assert "32 MB" in ok(desk.products.list(where=f"{value} > $row.Stock"), 413)["detail"]["message"]


def test_a_field_of_one_record_named_many_times_stops_growing(desk):
    desk.orders.add({"Customer": "a" * 10**6})
    link = given("orders", "list", of={"type": "link", "table": "Orders"})
    request = command(inputs=[link], output={"n": "count($input.orders.Customer)"})
    assert (
        "32 MB" in refused(desk.attempt(request, orders=desk.orders.all_ids() * 70), 409, "limit_exceeded")["message"]
    )
