import json
from pathlib import Path

import jsonschema
import pytest

from commands.language.reference import manual, prompt_reference
from commands.language.steps.blocks import STEP_KINDS
from commands.schemas import CommandCreateRequest
from tests.commands.desk import example
from tests.support.definitions import command, given, step
from tests.support.tables import ok


def test_the_manual_is_up_to_date():
    assert (Path(__file__).parents[2] / "docs/reference/command-reference.md").read_text() == manual()


def test_the_prompt_reference_is_short_and_its_example_is_valid(desk):
    assert len(prompt_reference()) < 8000
    definition = json.loads(prompt_reference().rpartition("\n")[2])
    assert desk.advisories({"name": "Sell", "definition": definition}) == []


@pytest.mark.parametrize("kind", STEP_KINDS)
def test_each_kinds_example_is_valid(desk, kind):
    inputs = [given("sku"), given("qty", "integer")]
    desk.save(command(name="Sell", inputs=inputs, output={"sku": "$input.sku"}))
    inputs += [given("who"), given("order", "link", table="Orders"), given("lines", "list", fields=inputs[1:])]
    shown = {"kind": kind, **STEP_KINDS[kind].example}
    needs = [step("let", "total", value=0), step("let", "line", value="first($input.lines)")]
    needs += [step("get", "product", table="Products", order_by=[])]
    others = [each for each in needs if kind == "set" or each["name"] != shown.get("name")]
    assert desk.errors(command(*others, shown, inputs=inputs)) == []


def test_the_json_schema_of_a_request_knows_the_steps():
    schema = CommandCreateRequest.model_json_schema()
    jsonschema.validate(example("place-order"), schema)
    jsonschema.validate(example("add-products.v1"), schema)
    misspelt = command(step("for_each", in_="[1]", steps=[step("let", "x", valeu=1)]))
    assert not jsonschema.Draft202012Validator(schema).is_valid(misspelt)


def test_openapi_describes_the_definition(cast):
    assert "Upsert" in ok(cast.owner.get("/openapi.json"))["components"]["schemas"]
