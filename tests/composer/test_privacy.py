import json

from chatrooms.core.auth.encryption import unseal
from composer.agent.roles import MAIN
from composer.models import Thread, Turn
from tests.support.composer import created, make_table, restock
from tests.support.model import call, calls

MARKER = "zq7marker"
NUMBER = 918273645


def plant(cast):
    """A room with the marker in every place that the model must not see."""

    def post(path, body):
        return created(cast.owner.post(f"{cast.url}/{path}", body))

    table = make_table(
        cast.owner,
        "Products",
        {"name": "SKU", "type": "text", "unique": True},
        {"name": "Stock", "type": "integer"},
        {"name": "Note", "type": "text", "unique": True, "default": f"{MARKER}-default"},
        {"name": "Kind", "type": "select", "options": ["a"]},
    )
    record = post(f"tables/{table['id']}/records", {"values": {"SKU": "A1", "Stock": NUMBER, "Note": MARKER}})
    secrets = {
        "url": f"https://erp.example/{MARKER}?key={MARKER}#{MARKER}",
        "headers": {"X-Key": MARKER},
        "body": {"k": MARKER},
    }
    api_tool = post("api-tools", {"name": "ERP", **secrets})
    callbacks = [
        {"name": "url", **secrets, "url": f"https://erp.example/{MARKER}"},
        {"name": "tool", "api_tool_id": api_tool["id"], "body": {"k": MARKER}},
    ]
    triggers = [{"on": "succeeded", "callback": callback["name"]} for callback in callbacks]
    command = post("commands", restock(callbacks=callbacks, triggers=triggers))
    actions = [
        {"type": "invoke_command", "command_id": command["id"], "inputs": {"sku": f"'{MARKER}'", "qty": str(NUMBER)}},
        {"type": "webhook", **secrets},
        {"type": "notify", "recipients": [str(cast.member.id)], "message": MARKER},
    ]
    when = f"$row.Note = '{MARKER}'"
    post(f"tables/{table['id']}/triggers", {"name": "T", "on": "deleted", "when": when, "actions": actions})
    rule = {"approver_ids": [cast.member.id], "on": ["delete"], "when": when}
    assert cast.owner.put(f"{cast.url}/tables/{table['id']}/approval", rule).status_code == 200
    return table, record, api_tool, command


def prying_previews(record):
    """Drafts whose dry runs put a record's values in their output, effects, messages and database errors."""
    get = {"kind": "get", "name": "p", "table": "Products", "where": "$row.id = $input.product"}
    steps = [
        {"kind": "update", "table": "Products", "row": "$p", "values": {"Stock": "$row.Stock + 0"}},
        {"kind": "assert", "that": "$p.Stock < 0", "message": "{$p.Note} {$p.Stock}"},
        {"kind": "insert", "table": "Products", "values": {"Note": "$p.Note"}},
        {"kind": "update", "table": "Products", "row": "$p", "values": {"Kind": "$p.Note"}},
        {"kind": "let", "name": "n", "value": "number($p.Note)"},
        {"kind": "delete", "table": "Products", "row": "$p"},
    ]
    for step in steps:
        inputs = [{"name": "product", "type": "integer"}]
        draft = restock("Pry", inputs=inputs, steps=[get, step], output={"note": "$p.Note", "stock": "$p.Stock"})
        yield "write_draft", {"command": draft}
        yield "preview_example", {"inputs": {"product": record["id"]}}


def test_no_record_value_or_secret_reaches_the_model_or_the_checkpoint(cast, chat, model):
    table, record, api_tool, command = plant(cast)
    reading = [
        ("list_tables", {}),
        ("get_table_schema", {"table_ids": [table["id"]]}),
        *[(name, {}) for name in ("list_tags", "list_commands", "list_api_tools")],
    ]
    editing = [
        ("load_command", {"command_id": command["id"]}),
        ("wire_api_tool", {"tool_id": api_tool["id"], "callback_name": "again"}),
        ("edit_draft", {"patch": [{"op": "replace", "path": "/name", "value": "Refill"}]}),
        ("propose_tables", {"tables": []}),
        ("validate_draft", {}),
        ("preview_example", {"inputs": {"sku": "A1", "qty": 0}}),
    ]
    prying = list(prying_previews(record))
    everything = [*reading, *prying, *editing, ("write_todos", {"todos": []})]
    assert {name for name, _ in everything} | {"task", "save_command"} == {tool.name for tool in MAIN.tools}

    results = chat.use(*everything)
    assert not [result for result in results if "error" in result]
    assert {result["dry_run"]["status"] for result in results if "dry_run" in result} == {"succeeded", "failed"}
    for subagent, its_calls in ("schema-analyst", reading), ("dsl-builder", [*prying, *editing]):
        delegate = call("task", {"subagent_type": subagent, "description": "Look"})
        assert chat.say("Delegate", delegate, calls(*its_calls), "Report.", "Done.")["status"] == "answered"
    card = chat.say("Save", call("save_command"))
    assert str(NUMBER) in json.dumps(card["example"]["dry_run"]) or MARKER in json.dumps(card["example"]["dry_run"])
    stored = [unseal(Thread.objects.get(id=card["thread_id"]).sealed_checkpoint)]
    chat.say("No", "All right.")

    stored += [str(turn) for turn in Turn.objects.filter(chatroom=cast.room).values()]
    for text in [*map(json.dumps, model.requests), *stored]:
        assert MARKER not in text and str(NUMBER) not in text


def test_a_secret_typed_into_the_chat_is_encrypted_at_rest(chat):
    result = chat.say(f"Call my hook with the key {MARKER}", "Noted.")
    sealed = Thread.objects.get(id=result["thread_id"]).sealed_checkpoint
    assert MARKER not in sealed and MARKER in unseal(sealed)
