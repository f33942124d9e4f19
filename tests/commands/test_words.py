import pytest

from chatrooms.expressions.functions import FUNCTIONS
from chatrooms.tables.schema.column_types import COLUMN_TYPES, LIST
from commands.authoring.descriptions import describe_changes, describe_command
from commands.authoring.preview import preview_example
from commands.language.input_fields import INPUT_TYPES
from commands.language.words import phrases
from commands.language.words.expressions import Speaker
from tests.commands.desk import example
from tests.commands.test_running import ORDER
from tests.support.definitions import command, step
from tests.support.tables import ok


def test_the_order_in_english(desk, cast):
    words = ok(cast.member.get(f"{desk.url_of(desk.save(example('place-order')))}/words"))
    assert words["inputs"] == [
        "customer: text",
        "lines: a list, each item with sku (text) and qty (a whole number; at least 1); at least 1 of them",
    ]
    assert [(each["depth"], each["text"]) for each in words["steps"][1:5]] == [
        (0, "For each “line” in the given lines:"),
        (
            1,
            "Look up the record of Products where SKU is the sku of “line”. Call it “product”. If there is none, stop.",
        ),
        (
            1,
            "Check that the Stock of “product” is at least the qty of “line”. "
            "If not, stop and say “Only [the Stock of “product”] left of [the SKU of “product”]”",
        ),
        (1, "Change “product” in Products: set Stock to its current Stock − the qty of “line”."),
    ]


def test_the_order_in_chinese(desk, cast):
    words = describe_command(cast.owner.access, example("place-order"), "zh-hant")
    assert words.steps[-1].text == "修改「Orders」中的「order」：「Total」設為「placed」的「Amount」的總和。"


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("($a + 1) * 2 - (3 - 4)", "(“a” + 1) × 2 − (3 − 4)"),
        ("$a or $b and not is_empty($c)", "“a” is yes or (“b” is yes and “c” is not empty)"),
        ("$row.Due < date_add($today, 3, 'day')", "Due is before today plus 3 days"),
        ("date_add($today, -1, 'month')", "today minus a month"),
        ("date_add($now, 1, 'hour')", "the current time plus an hour"),
        ("date_add($today, -2, 'week')", "today minus 2 weeks"),
        ("coalesce($a, 0) + 1", "(“a”, or 0 if that is empty) + 1"),
        ("$row.[Paid or due] = 1", "“Paid or due” is 1"),
        ("'{0} {x}'", "‘{0} {x}’"),
    ],
)
def test_expressions_keep_their_meaning(expression, words):
    assert Speaker().value(expression) == words


def test_every_function_and_input_type_has_words():
    for function in FUNCTIONS.values():
        for count in filter(function.takes, range(1, phrases.ACROSS_ROWS.get(function.name, 4) + 1)):
            assert {(function.name, count), (function.name, 0)} & phrases.FUNCTIONS.keys(), function.name
    described = {kind.name for kind in (*COLUMN_TYPES.values(), LIST) if hasattr(kind, "described_as")}
    assert described == set(INPUT_TYPES)


def test_version_1_has_words_and_a_bound_plan(desk, cast):
    request = example("add-products.v1")
    assert [(line.depth, line.path, line.writes) for line in describe_command(cast.owner.access, request).steps] == [
        (0, "definition.actions[0]", False),
        (1, "definition.actions[0]", True),
    ]
    preview = preview_example(cast.owner.access, request, {"items": [{"sku": "D", "price": 1}]})
    values = {"SKU": "D", "Stock": 0, "Unit price": "1.00"}
    assert preview["plan"] == [{"type": "create_record", "table": "Products", "values": values}]


def test_version_2_has_a_walkthrough(desk, cast):
    walkthrough = preview_example(cast.owner.access, example("place-order"), ORDER)["walkthrough"]
    assert (len(walkthrough), walkthrough[2]) == (8, {"kind": "get", "name": "product", "table": "Products"})


def test_changes_between_two_requests(desk, cast):
    old, new = example("place-order"), example("place-order") | {"agent_enabled": False}
    assert describe_changes(cast.owner.access, old, old) == []
    new["definition"]["inputs"].append({"name": "note", "type": "text", "required": False})
    del new["definition"]["steps"][1]["steps"][1]
    assert [(each.op, each.text[:22]) for each in describe_changes(cast.owner.access, old, new)] == [
        ("changed", "It is not offered to a"),
        ("added", "note: text; optional"),
        ("removed", "Check that the Stock o"),
    ]


def test_moving_a_step_out_of_a_branch_is_a_change(desk, cast):
    wipe = step("delete", table="Orders", where=True)
    old, new = command(step("if", condition=False, then=[wipe])), command(step("if", condition=False, then=[]), wipe)
    assert [each.op for each in describe_changes(cast.owner.access, old, new)] == ["removed", "added"]
