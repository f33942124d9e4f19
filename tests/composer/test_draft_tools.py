import json

import pytest

from tests.support.composer import ORDER, Chat, created, restock
from tests.support.model import calls
from tests.support.program import example

WRITE = ("write_draft", {"command": restock()})


def test_validation_is_the_rest_report_with_its_text_sanitised(cast, chat, shop):
    command = restock(steps=[{"kind": "insert", "table": "<b>R&D\n`x`", "values": {}}])
    direct = cast.owner.post(f"{cast.url}/commands/validate", command).json()
    written, validated = chat.use(("write_draft", {"command": command}), ("validate_draft", {}))
    assert written["validation"] == validated == chat.history()["validation"]
    assert (validated.keys(), validated["errors"][0].keys()) == (direct.keys(), direct["errors"][0].keys())
    assert "<b>R&D\n`x`" in direct["errors"][0]["message"]
    assert "&lt;b&gt;R&amp;D 'x'" in validated["errors"][0]["message"]


def test_a_patch_applies_whole_or_not_at_all(chat, shop):
    rename = {"op": "replace", "path": "/name", "value": "Refill"}
    _, refused = chat.use(WRITE, ("edit_draft", {"patch": [rename, {"op": "remove", "path": "/nowhere"}]}))
    assert (refused["error"], refused["draft"], chat.history()["draft"]) == ("invalid_patch", restock(), restock())
    assert chat.use(("edit_draft", {"patch": [rename]}))[0]["validation"]["valid"]
    assert chat.history()["draft"] == restock("Refill")


def test_bad_calls_get_errors_that_name_the_cause(chat, shop):
    doubling = [{"op": "copy", "from": "/definition", "path": f"/definition/{n}"} for n in range(100)]
    cases = [
        ("no_draft", "validate_draft", {}),
        ("no_draft", "edit_draft", {"patch": []}),
        ("no_draft", "preview_example", {"inputs": {}}),
        (None, *WRITE),
        ("unknown_tool", "run_sql", {}),
        ("invalid_arguments", "write_draft", "[1]"),
        ("invalid_arguments", "write_draft", {"draft": {}}),
        ("invalid_arguments", "write_draft", {"command": "not JSON"}),
        ("invalid_arguments", "write_draft", '{"command": {"name": "\\u0000"}}'),
        ("invalid_patch", "edit_draft", {"patch": [{"op": "replace", "path": "", "value": 1}]}),
        ("invalid_patch", "edit_draft", {"patch": [{"op": 1, "path": 2}]}),
        ("invalid_patch", "edit_draft", {"patch": [{"op": "add", "path": "/name/x/y", "value": 1}]}),
        ("too_large", "edit_draft", {"patch": doubling}),
        ("invalid_inputs", "preview_example", {"inputs": {"sku": "A1", "qty": "many"}}),
    ]
    assert [result.get("error") for result in chat.use(*[case[1:] for case in cases])] == [case[0] for case in cases]
    assert chat.history()["draft"] == restock()


@pytest.mark.parametrize("draft", [{}, {"name": 1, "definition": []}, {"definition": {"attachment_copies": None}}])
def test_a_misshapen_draft_is_reported_and_not_saved(chat, draft):
    written, previewed, saved = chat.use(
        ("write_draft", {"command": draft}), ("preview_example", {"inputs": {}}), ("save_command", {})
    )
    assert (written["validation"]["valid"], previewed["error"], saved["saved"]) == (False, "invalid_command", False)


def test_a_draft_may_come_as_json_text_and_keeps_its_numbers_exact(chat, shop):
    text = json.dumps(restock(output={"n": 0})).replace('"n": 0', '"n": 0.12345678901234567890')
    chat.use(("write_draft", {"command": text}))
    assert "0.12345678901234567890" in chat.request("GET", "history").text


def test_version_2_previews_as_a_walkthrough_and_the_user_gets_the_rows(chat, shop):
    _, preview = chat.use(
        ("write_draft", {"command": example("place-order.json")}), ("preview_example", {"inputs": ORDER})
    )
    assert preview.keys() == {"inputs", "mode", "walkthrough", "advisories", "dry_run"}
    assert preview["walkthrough"][0] == {"kind": "insert", "name": "order", "table": "Orders"}
    assert preview["dry_run"] == {"status": "succeeded"}
    shown = chat.turn()["result"]["example"]
    assert shown | {"dry_run": None} == preview | {"dry_run": None}
    assert (shown["dry_run"]["output"]["total"], shown["dry_run"]["effect_count"]) == ("5.00", 3)


def test_version_1_previews_as_a_bound_plan(chat, shop):
    inputs = {"items": [{"sku": "B1", "price": "1.00"}, {"sku": "B2", "price": "2.00"}]}
    _, preview = chat.use(
        ("write_draft", {"command": example("add-products.v1.json")}), ("preview_example", {"inputs": inputs})
    )
    assert [action["values"]["SKU"] for action in preview["plan"]] == ["B1", "B2"]


def test_of_a_failed_dry_run_the_model_gets_only_the_step_and_code(chat, shop):
    too_many = ORDER | {"lines": [{"sku": "A1", "qty": 99}]}
    _, preview = chat.use(
        ("write_draft", {"command": example("place-order.json")}), ("preview_example", {"inputs": too_many})
    )
    path = "definition.steps[1].steps[1]"
    assert preview["dry_run"] == {"status": "failed", "error": "assertion_failed", "step": "assert", "path": path}
    assert chat.history()["example"]["dry_run"]["error"]["message"] == "Only 10 left of A1"


def test_the_dry_run_shown_is_of_the_final_draft(chat, shop):
    double = {"op": "replace", "path": "/definition/steps/0/values/Stock", "value": "$row.Stock * $input.qty"}
    preview = ("preview_example", {"inputs": {"sku": "A1", "qty": 3}})
    result = chat.say("Restock", calls(WRITE, preview, ("edit_draft", {"patch": [double]}), ("save_command", {})))
    assert result["example"]["dry_run"]["effects"][0]["after"]["Stock"] == 30


@pytest.fixture
def api_tool(cast):
    spec = {
        "name": "ERP",
        "url": "https://erp.example/secret?key=secret#part",
        "headers": {"X-B": "secret", "X-A": "secret"},
        "body": {"token": "secret", "nested": {"inner": 1}},
    }
    return created(cast.owner.post(f"{cast.url}/api-tools", spec))


def test_api_tools_are_outlined_and_wired_into_the_draft(chat, shop, api_tool):
    wiring = {"tool_id": api_tool["id"], "on": "succeeded", "callback_name": "erp", "body": {"sku": "$input.sku"}}
    listed, _, wired, _, unknown = chat.use(
        ("list_api_tools", {}), WRITE, *[("wire_api_tool", wiring)] * 2, ("wire_api_tool", wiring | {"tool_id": "x"})
    )
    (outline,) = listed["api_tools"]
    assert (outline["host"], outline["header_names"]) == ("erp.example", ["X-A", "X-B"])
    assert (sorted(outline["body_keys"]), outline["method"], outline["wireable"]) == (["nested", "token"], "POST", True)
    assert (wired["validation"]["valid"], unknown["error"]) == (True, "not_found")
    definition = chat.history()["draft"]["definition"]
    assert definition["callbacks"] == [{"name": "erp", "api_tool_id": api_tool["id"], "body": {"sku": "$input.sku"}}]
    assert definition["triggers"] == [{"on": "succeeded", "callback": "erp"}]

    assert chat.say("Save", calls(("save_command", {})))["pending_approval"]["callback_hosts"] == ["erp.example"]
    (loaded,) = chat.use(("load_command", {"command_id": chat.approve()["saved"]["command_id"]}))
    (callback,) = loaded["draft"]["definition"]["callbacks"]
    assert (callback["api_tool_id"], callback["body"]) == (api_tool["id"], {"redacted": "<REDACTED>"})


def test_api_tools_are_for_room_managers(cast, chat, model, api_tool):
    results = Chat(cast.member, model).use(("list_api_tools", {}), ("wire_api_tool", {"tool_id": api_tool["id"]}))
    assert [result["error"] for result in results] == ["forbidden"] * 2
