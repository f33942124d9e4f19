import pytest

from chatrooms.expressions.functions import FUNCTIONS
from commands.language import phrases
from commands.language.inputs.fields import INPUT_TYPES
from commands.language.speech import Speaker
from commands.preview import preview_example
from commands.words import describe_changes, describe_command
from tests.commands.desk import command, example, step
from tests.commands.test_running import ORDER
from tests.support.tables import ok


def test_the_order_in_english(desk, cast):
    words = ok(cast.member.get(f"{desk.url_of(desk.save(example('place-order')))}/words"))
    print(*words["inputs"], *(each["text"] for each in words["steps"]), *words["output"], sep="\n")
    words = describe_command(cast.owner.access, example("place-order"), "zh-hant")
    print(*words.inputs, *(each.text for each in words.steps), *words.output, sep="\n")
    assert 0


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("($a + 1) * 2 - (3 - 4)", "(“a” + 1) × 2 − (3 − 4)"),
        ("$a or $b and not is_empty($c)", "“a” is yes or (“b” is yes and “c” is not empty)"),
        ("$row.Due < date_add($today, 3, 'day')", "“Due” is before today plus 3 days"),
        ("coalesce($a, 0) + 1", "(“a”, or 0 if that is empty) + 1"),
        ("'{0} {x}'", "‘{0} {x}’"),
    ],
)
def test_expressions_keep_their_meaning(expression, words):
    assert Speaker().value(expression) == words


def test_every_function_and_input_type_has_words():
    for function in FUNCTIONS.values():
        for count in filter(function.takes, range(1, 5)):
            assert {(function.name, count), (function.name, 0)} & phrases.FUNCTIONS.keys(), function.name
    assert set(phrases.INPUT_TYPES) == set(INPUT_TYPES)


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
        ("added", "“note”: text; optional"),
        ("removed", "Check that the “Stock”"),
    ]


def test_moving_a_step_out_of_a_branch_is_a_change(desk, cast):
    wipe = step("delete", table="Orders", where=True)
    old, new = command(step("if", condition=False, then=[wipe])), command(step("if", condition=False, then=[]), wipe)
    assert [each.op for each in describe_changes(cast.owner.access, old, new)] == ["removed", "added"]
