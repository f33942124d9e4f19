"""Seeded properties, over definitions that are made by mutating sound ones."""

from copy import deepcopy
from decimal import Decimal
from itertools import islice
from random import Random

import pytest

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import RUN_FAILURES
from chatrooms.tables.writes.undo.undoing import undo_run
from commands.authoring.descriptions import describe_changes, describe_command
from commands.authoring.preview import preview_example
from commands.authoring.saving import create_command, delete_command, replace_command, validate_command
from commands.execution.inputs import inputs_schema, output_schema
from commands.execution.running import dry_run_draft, execute_command
from tests.support.definitions import command, given, step
from tests.support.tables import column

ROUNDS = 80
INPUTS = [
    given("text", pattern="^[a-zA-Z]", required=False),
    given("n", "integer", min=0, default=2),
    given("price", "decimal", required=False),
    given("day", "date", required=False),
    given("tags", "multi_select", options=["x", "y"], required=False),
    given("product", "link", table="Products", where="$row.Stock >= $input.n", required=False),
    given("lines", "list", fields=[given("sku"), given("qty", "integer", default=1)], required=False),
]
GIVEN = {"text": "A", "price": "1.5", "day": "2026-03-01", "tags": ["x"], "product": 1, "lines": [{"sku": "B"}]}
THING = {"Name": "$input.text", "Day": "$input.day", "At": "$now", "Tags": "$input.tags", "By": "$user", "Of": "$p"}
RICH = command(
    step("get", "p", table="Products", where="$row.SKU = 'A'", optional=True, message="No {$input.text}"),
    step("find", "all", table="Products", where="$row.Stock >= 0", order_by=["-Stock"], limit="$input.n"),
    step("let", "x", value=None),
    step("set", "x", value="$input.price"),
    step("insert", "thing", table="Things", values=THING),
    step("for_each", "each", in_="$all", index="i", while_="$i < 3", steps=[
        step("if", condition="$each.Stock > 5", then=[step("set", "x", value="$each.Stock")], else_=[
            step("update", "changed", table="Products", row="$each", values={"Stock": "$row.Stock + $i"}),
        ]),
    ]),
    step("upsert", "up", table="Things", key=["Name"], values={"Name": "'z'", "Done": "not $row.Done"}),
    step("find", "things", table="Things", order_by=["Tags", "-Twice", "Of", "Files"]),
    step("call", "called", command="Echo", inputs={"n": "$input.n", "lines": "$input.lines", "tags": "$thing.Tags"}),
    step("assert", that="count($things) > 0", message="{$x} {$all.SKU}"),
    step("delete", "gone", table="Things", where="$row.Name = 'old'", optional=True),
    inputs=INPUTS,
    output={"x": "$x", "rows": {"from": "$things", "fields": {"a": "$item.Twice"}}, "called": "$called"},
)  # fmt: skip
FLAT = {
    "name": "Flat",
    "definition": {
        "version": 1,
        "inputs": INPUTS,
        "actions": [
            {"type": "create_record", "table": "Things", "for_each": "$input.lines", "values": {"Name": "$item.sku"}},
            {"type": "update_record", "table": "Products", "record": 1, "values": {"Stock": "$input.n"}},
        ],
        "callbacks": [{"name": "c", "url": "https://erp.invalid", "body": {"n": "$input.n"}}],
        "examples": [{"name": "e", "inputs": {}}],
    },
}
_REFERENCES = """
    p all x thing things each i up called called.lines gone row item user now today row.Name
    thing.Tags thing.Files things.Files things.Of thing.Of thing.Done things.Day
"""
EXPRESSIONS = [
    *(f"${name}" for name in _REFERENCES.split()),
    *(f"$input.{each['name']}" for each in INPUTS),
    *("[]", "[null]", "[$p, null]", "[1, 2.5]", "['x']", "[$user]", "''", "'x'", "null", "1 / 0", "append($x, 1)"),
    *("first($input.lines)", "first($all)", "if($thing.Done, $p, null)", "9223372036854775807 + $input.n"),
]
ANY_JSON = [None, True, 0, -1, 10**18, Decimal("1.5"), "", "(", [], [[]], [None], {}, {"kind": "if"}, {"from": "$all"}]


@pytest.fixture
def room(desk, sheet):
    kinds = {"Name": "text", "Day": "date", "At": "datetime", "By": "user", "Done": "boolean", "Files": "attachment"}
    things = sheet(
        "Things",
        *(column(*each) for each in kinds.items()),
        column("Tags", "multi_select", options=["x", "y"], default=["y"]),
        column("Of", "link", table="Products"),
        column("Twice", "computed", expression="$row.Of.Stock * 2"),
    )
    things.add({"Name": "old", "Of": desk.a}, {})
    desk.save(command(name="Echo", inputs=INPUTS, output={each["name"]: f"$input.{each['name']}" for each in INPUTS}))
    return [things, desk.products]


def places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from places(child)


def mutated(seed, *, wild):
    random = Random(seed)
    request = deepcopy(random.choice([RICH, RICH, RICH, FLAT]))
    for _ in range(random.randint(1, 3) if wild else 1):
        found = list(places(request))
        if not wild:
            holder, key = random.choice([(h, k) for h, k in found if "$" in str(h[k]) and isinstance(h[k], str)])
            holder[key] = random.choice(EXPRESSIONS)
            continue
        (holder, key), (other, other_key) = random.choice(found), random.choice(found)
        if isinstance(holder, dict) and isinstance(other_key, str) and random.random() < 0.3:
            key = other_key
        elif random.random() < 0.2:
            del holder[key]
            continue
        holder[key] = deepcopy(random.choice([other[other_key], random.choice(ANY_JSON), random.choice(EXPRESSIONS)]))
    return request


def outcome(run):
    try:
        result = run()
    except Refusal as refusal:
        assert refusal.code in RUN_FAILURES, refusal.detail
        return refusal.code, refusal.extra.get("path")
    return result


@pytest.mark.parametrize("wild", [True, False])
def test_nothing_crashes_and_what_passes_the_checker_runs_or_fails_by_name(cast, room, wild):
    access, passed = cast.owner.access, 0
    assert validate_command(access, RICH).valid and validate_command(access, FLAT).valid
    for seed in range(ROUNDS):
        request = mutated(seed, wild=wild)
        report = validate_command(access, request)
        describe_command(access, request, "zh-hant" if seed % 2 else "en")
        if report.valid:
            passed += 1
            describe_changes(access, FLAT, request)
            outcome(lambda request=request: preview_example(access, request, GIVEN))
            for inputs in (GIVEN, {}):
                outcome(lambda request=request, inputs=inputs: dry_run_draft(access, request, inputs))
    assert 0 < passed < ROUNDS


def without_times(result):
    if isinstance(result, tuple):
        return result
    return [(each.table, each.op, each.before, each.after and each.after | {"At": None}) for each in result.effects]


def test_saving_round_trips_a_dry_run_is_the_real_run_and_undo_restores(cast, room):
    before = [table.rows() for table in room]
    candidates = (mutated(seed, wild=False) for seed in range(ROUNDS))
    requests = list(islice((each for each in candidates if validate_command(cast.owner.access, each).valid), 6))
    for request in requests:
        saved = create_command(cast.owner.access, request)
        assert replace_command(cast.owner.access, saved.id, saved.as_request()).definition == saved.definition
        access = cast.owner.access
        assert inputs_schema(access, saved.id)["type"] == output_schema(access, saved.id)["type"] == "object"
        dry = outcome(lambda access=access, request=request: dry_run_draft(access, request, GIVEN))
        real = outcome(lambda access=access, saved=saved: execute_command(access, saved.id, GIVEN))
        assert without_times(dry) == without_times(real)
        if not isinstance(real, tuple):
            undo_run(access, real.run_id)
        assert [table.rows() for table in room] == before
        delete_command(access, saved.id)
    assert len(requests) == 6
