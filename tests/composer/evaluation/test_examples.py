"""The definitions that the manual and the prompt show, which people and models copy, are accepted by the product.

The cookbook, the two references and the composer's session have tests of their own.
"""

import json
import re
import textwrap

import pytest

from commands.language.reference import prompt_reference
from composer.agent.roles import MAIN
from composer.workflows.language.loading import load_bundle
from tests.support.program import PROJECT
from tests.support.tables import ok

DOCS = PROJECT / "docs"


def blocks(page, language):
    text = (DOCS / f"{page}.md").read_text()
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```$", text, re.DOTALL | re.MULTILINE)
    return [textwrap.dedent(body) for tag, body in found if tag == language]


def shown(page, key):
    return next(value for value in map(json.loads, blocks(page, "json")) if key in value)


@pytest.fixture
def post(cast):
    return lambda path, body: ok(cast.owner.post(f"{cast.url}/{path}", body), 201)


@pytest.fixture
def products(post):
    table = shown("reference/tables", "columns")
    table["columns"] += [
        {"name": "Buyer", "type": "user"},
        {"name": "Product", "type": "link", "table": "Products"},
        *({"name": name, "type": "integer"} for name in ("Qty", "Price", "Days")),
        *({"name": name, "type": "text"} for name in ("Status", "Code")),
        {"name": "Due", "type": "date"},
        {"name": "Employee", "type": "link", "table": "Products"},
        {"name": "Manager", "type": "user"},
    ]
    return f"tables/{post('tables', table)['id']}"


def command(inputs, *steps, **rest):
    definition = {"version": 2, "inputs": inputs, "steps": steps, **rest}
    return {"name": "Example", "visibility": "chatroom", "agent_enabled": True, "definition": definition}


@pytest.mark.parametrize("page", sorted(str(path.relative_to(DOCS).with_suffix("")) for path in DOCS.rglob("*.md")))
def test_json_examples_are_json(page):
    assert all(isinstance(json.loads(block), dict | list) for block in blocks(page, "json"))


def test_the_command_runs(cast, post, products):
    post(f"{products}/records", {"values": {"SKU": "A1", "Stock": 5}})
    saved = post("commands", shown("reference/commands", "definition"))
    assert ok(cast.owner.post(saved["execute_path"], {"inputs": {"sku": "A1", "qty": 2}}))["output"] == {"left": 3}


def test_the_expressions_are_valid(post, products):
    block = blocks("reference/expressions", "")[0]
    in_prompt = re.findall(r"\$row(?:\.\w+|\.\[[^\]]+\])+|coalesce\(\$[^)]+\) \+ 1", prompt_reference())
    assert len(in_prompt) >= 5
    lines = {"name": "lines", "type": "list", "fields": [{"name": n, "type": "integer"} for n in ("qty", "price")]}
    finds = [
        {"kind": "find", "name": f"found{number}", "table": "Products", "where": f"not is_empty({text})"}
        for number, text in enumerate([*block.splitlines(), *in_prompt])
    ]
    post("commands", command([lines], *finds, output={"found": "count($found0)"}))


def test_the_prompt_says_truly_what_a_record_id_is(post, products):
    assert "ids count from 1" in MAIN.instructions
    assert post(f"{products}/records", {"values": {"SKU": "A1"}})["id"] == 1


def test_the_trigger_is_valid(post, products):
    inputs = [{"name": "product", "type": "link", "table": "Products"}, {"name": "qty", "type": "integer"}]
    step = {"kind": "update", "table": "Products", "row": "$input.product", "values": {"Qty": "$input.qty"}}
    trigger = shown("reference/automation", "actions")
    trigger["actions"][0]["command_id"] = post("commands", command(inputs, step))["id"]
    trigger["actions"][2]["url"] = (
        "http://127.0.0.1/low"  # Saving looks the host up. No record changes, so none is sent.
    )
    post(f"{products}/triggers", trigger)


def test_the_approval_rule_is_valid(cast, products):
    ok(cast.owner.put(f"{cast.url}/{products}/approval", shown("reference/writes", "approvers")))


def test_the_workflow_steps_are_valid():
    (steps,) = blocks("reference/workflows", "yaml")
    (workflow,) = load_bundle([f"name: example\nsteps:\n{steps}"])
    assert len(workflow.body.steps) == 2
