import random
from decimal import Decimal

import pytest

from chatrooms.core.errors import Refusal
from chatrooms.expressions import ProblemError
from chatrooms.tables.schema.loading import room_snapshot
from commands.automation.endpoints.webhooks.body_expressions import evaluate
from tests.commands.automation.endpoints.clinic import Published
from tests.support.definitions import command, given, step
from tests.support.tables import ok, refused

INPUTS = [
    given("note", default="none"),
    given("count", "integer", required=False),
    given("total", "decimal", required=False),
    given("day", "date", required=False),
    given("paid", "boolean", required=False),
    given("tags", "list", of={"type": "text"}, required=False),
    given("lines", "list", fields=[given("code"), given("qty", "integer", default=1)], required=False),
]
ORDER = {
    "id": 10248,
    "buyer": {"first name": "Ann", "last": "Wu", "paid": "true"},
    "created": "2026-03-01T09:30:00+00:00",
    "items": [{"sku": 7, "n": "2", "price": Decimal("0.10")}, {"sku": "B", "n": None, "price": 3}],
    "lines": [{"code": "A", "qty": "4", "colour": "red"}],
}


@pytest.fixture
def echo(clinic, cast):
    """Publishes a command whose output is its inputs."""
    output = {each["name"]: f"$input.{each['name']}" for each in INPUTS}
    request = command(step("let", "nothing", value="1"), name="Echo", inputs=INPUTS, output=output)
    url = f"{cast.url}/commands/{ok(cast.owner.post(f'{cast.url}/commands', request), 201)['id']}/endpoints"
    return lambda inputs, **spec: cast.owner.post(
        url, {"kind": "webhook", "inputs": inputs, "show_output": True} | spec
    )


def test_inputs_are_expressions_of_the_body(clinic, echo):
    cases = [
        ("note", "$body.id", "10248"),
        ("note", "$body.buyer.[first name] & ' ' & upper($body.buyer.last)", "Ann WU"),
        ("note", "$body.missing.deeper", "none"),
        ("note", "coalesce($body.missing.deeper, 'other')", "other"),
        ("note", "join($body.items.sku, '+')", "7+B"),
        ("count", "count(filter($body.items, $item.price > 1))", 1),
        ("count", 5, 5),
        ("total", "sum($body.items.price) * 3", "9.30"),
        ("day", "date($body.created)", "2026-03-01"),
        ("paid", "$body.buyer.paid", True),
        ("tags", "$body.items.sku", ["7", "B"]),
        ("tags", {"each": "$body.items", "item": "$body.id & '-' & $item.sku"}, ["10248-7", "10248-B"]),
        ("lines", "$body.lines", [{"code": "A", "qty": 4}]),
        ("lines", [{"code": "$body.buyer.last"}], [{"code": "Wu", "qty": 1}]),
        (
            "lines",
            {"each": "$body.items", "item": {"code": "$item.sku", "qty": "$item.n"}},
            [{"code": "7", "qty": 2}, {"code": "B", "qty": 1}],
        ),
    ]
    for name, mapping, wanted in cases:
        hook = Published(clinic, ok(echo({name: mapping}), 201))
        assert ok(hook.call(ORDER))["output"][name] == wanted, mapping


def test_a_body_may_be_any_json(clinic, echo):
    hook = Published(clinic, ok(echo({"count": "count($body)", "note": "text(first($body).a)"}), 201))
    assert [ok(hook.call(body))["output"]["note"] for body in ([{"a": 1}, {}], [])] == ["1", "none"]
    assert refused(hook.call(5), 422, "invalid_body")["path"].startswith("inputs.")
    hook = Published(clinic, ok(echo({"total": "number($body) / 2"}), 201))
    assert ok(hook.call("5"))["output"]["total"] == "2.50"
    refused(hook.call("five"), 422, "invalid_body")


def test_a_mapping_is_checked_as_it_is_saved(clinic, echo):
    faults = {
        "uper($body.a)": "unknown_function",
        "$item.a": "unknown_variable",
        "$user": "unknown_variable",
        "count(records('Slots'))": "forbidden",
    }
    for text, error in faults.items():
        assert refused(echo({"note": text}), 422, "invalid_endpoint")["errors"][0]["error"] == error
    for inputs in ({"nte": "1"}, {"note": {"key": "1"}}, {"lines": {"each": "$body", "item": {"qty": "1"}}}):
        refused(echo(inputs), 422, "invalid_endpoint")
    assert refused(echo({"count": "$body.buyer + 1"}, sample=ORDER), 422, "invalid_endpoint")["path"] == "inputs.count"
    assert "needs 'slot'" in refused(clinic.publish(kind="webhook"), 422, "invalid_endpoint")["message"]
    files = {"name": "'a'", "slot": 1, "papers": "$body.files"}
    assert "file" in refused(clinic.publish(kind="webhook", inputs=files), 422, "invalid_endpoint")["message"]


def random_json(chance, depth=3):
    kind = chance.random()
    if depth and kind < 0.5:
        return {name: random_json(chance, depth - 1) for name in "abc" if chance.random() < 0.8}
    if depth and kind < 0.65:
        return [random_json(chance, depth - 1) for _ in range(chance.randrange(3))]
    return chance.choice([None, True, 0, -(2**63), Decimal(2**70), Decimal("1.5"), "x", "%s'$1\\", "台"])


def test_a_plain_path_gives_what_the_database_would_and_no_body_is_a_fault(cast):
    chance, access, compared = random.Random(1), cast.owner.access, 0
    snapshot = room_snapshot(access)
    for _ in range(400):
        body, path = random_json(chance), ".".join(["$body", *chance.choices("abc", k=chance.randrange(3))])
        for text in (f"{path} + 1", f"count({path})", f"text({path})", f"map({path}, $item.a)", f"{path} > $body.b"):
            try:
                evaluate(access, snapshot, text, body, None)
            except (ProblemError, Refusal):
                continue
        try:
            (plain,) = evaluate(access, snapshot, path, body, None)
        except ProblemError:
            continue
        if not isinstance(plain, list | Decimal):
            assert evaluate(access, snapshot, f"if(true, {path}, null)", body, None) == [plain], (path, body)
            compared += 1
    assert compared > 100
