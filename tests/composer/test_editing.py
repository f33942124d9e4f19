import uuid

import pytest

from commands.authoring.callbacks import callbacks_for
from commands.models import CommandRevision
from tests.support.composer import Chat, created, make_table, restock, tool_results
from tests.support.model import calls

SAVE = ("save_command", {})
CALLBACK = "/definition/callbacks/0"
HOOK = {"name": "erp", "url": "https://erp.example/hook?key=k1", "headers": {"X-Key": "k2"}, "body": {"token": "k3"}}


def patch(*operations):
    keys = ("op", "path", "value")
    return "edit_draft", {"patch": [dict(zip(keys, operation, strict=False)) for operation in operations]}


def live_callback(command):
    revision = CommandRevision.objects.filter(command=command["id"]).latest("number")
    (callback,) = callbacks_for(revision.id, "succeeded")
    return callback.url, callback.headers, callback.body


@pytest.fixture
def command(cast, shop):
    request = restock(callbacks=[HOOK], triggers=[{"on": "succeeded", "callback": "erp"}])
    return created(cast.owner.post(f"{cast.url}/commands", request))


@pytest.fixture
def load(command):
    return "load_command", {"command_id": command["id"]}


def test_a_loaded_command_has_its_id_and_no_secret(chat, command, load):
    (loaded,) = chat.use(load)
    (callback,) = loaded["draft"]["definition"]["callbacks"]
    assert (callback["url"], callback["headers"]) == ("<REDACTED>", {"X-Key": "<REDACTED>"})
    assert callback["body"] == {"redacted": "<REDACTED>"}
    assert (loaded["draft"]["command_id"], loaded["validation"]["valid"]) == (command["id"], True)
    assert chat.history()["draft"] == loaded["draft"]


def test_only_a_command_that_the_user_may_edit_loads(cast, chat, model, command):
    ids = [command["id"], str(uuid.uuid4()), "nonsense"]
    results = Chat(cast.member, model).use(*[("load_command", {"command_id": each}) for each in ids])
    assert [result["error"] for result in results] == ["not_found"] * 3
    assert results[0] == results[1]


def test_an_edit_replaces_the_command_and_restores_its_secrets(chat, command, load):
    card = chat.say("Rename it", calls(load, patch(("replace", "/name", "Refill")), SAVE))["pending_approval"]
    assert (card["command_id"], card["callback_hosts"]) == (command["id"], ["erp.example"])
    assert ["Refill" in change["text"] for change in card["changes"]] == [True]
    assert chat.approve()["saved"]["command_id"] == command["id"]
    assert [(each["name"], each["revision"]) for each in chat.commands()] == [("Refill", 2)]
    assert live_callback(command) == (HOOK["url"], HOOK["headers"], HOOK["body"])


def test_a_rewritten_secret_is_stored_as_written(chat, command, load):
    chat.say("New key", calls(load, patch(("replace", f"{CALLBACK}/headers/X-Key", "new")), SAVE))
    chat.approve()
    assert live_callback(command) == (HOOK["url"], {"X-Key": "new"}, HOOK["body"])


RENAME = [("replace", f"{CALLBACK}/name", "crm"), ("replace", "/definition/triggers/0/callback", "crm")]
NEW_URL = ("replace", f"{CALLBACK}/url", "https://elsewhere.example/hook")


@pytest.mark.parametrize(
    ("operations", "message"),
    [
        (RENAME, "callback 'crm' redacted url"),
        ([("add", f"{CALLBACK}/headers/X-New", "<REDACTED>")], "callback 'erp' redacted header 'X-New'"),
        ([*RENAME, NEW_URL, ("remove", f"{CALLBACK}/headers")], "callback 'crm' redacted body"),
        ([("replace", f"{CALLBACK}/body", {"new": "<REDACTED>"})], "callback 'erp' redacted body value"),
        ([("remove", "/command_id"), ("replace", "/name", "Copy")], "callback 'erp' redacted url"),
        ([NEW_URL], "callback 'erp' redacted header 'X-Key'"),
    ],
    ids=["renamed", "new header", "body", "body value", "saved as new", "other origin"],
)
def test_a_placeholder_with_nothing_to_restore_refuses_the_save(chat, load, operations, message):
    detail = {"error": "unrestorable_callback_secret", "message": f"{message} requires an existing live value"}
    assert chat.use(load, patch(*operations), SAVE)[-1] == {
        "saved": False,
        "errors": [{"status": 400, "detail": detail}],
    }
    assert [each["revision"] for each in chat.commands()] == [1]


def test_a_command_changed_since_it_was_loaded_is_not_replaced(cast, chat, model, command, load):
    chat.say("Rename it", calls(load, patch(("replace", "/name", "Mine")), SAVE))
    assert cast.owner.put(f"{cast.url}/commands/{command['id']}", restock("Theirs")).status_code == 200
    assert chat.approve()["status"] == "answered"
    chat.use(SAVE)
    after_the_card, before_it = tool_results(model.requests[-1])[-2:]
    assert [result["errors"][0]["status"] for result in (after_the_card, before_it)] == [409, 409]
    assert chat.commands()[0]["name"] == "Theirs"


def test_write_draft_stays_an_edit_unless_it_names_another_command(chat, command, load):
    def write(request):
        return "write_draft", {"command": request}

    results = chat.use(
        load,
        write(restock()),
        write(restock("Renamed") | {"command_id": command["id"]}),
        write(restock("Another")),
        write(restock() | {"command_id": str(uuid.uuid4())}),
    )
    assert [result.get("saving_will") for result in results] == ["replace", "replace", "replace", "create", None]


def test_attachment_copies_are_for_rest_only(cast, chat, shop):
    make_table(cast.owner, "Files", {"name": "A", "type": "attachment"}, {"name": "B", "type": "attachment"})
    grant = {"from": {"table": "Files", "column": "A"}, "to": {"table": "Files", "column": "B"}}
    granting = created(cast.owner.post(f"{cast.url}/commands", restock(attachment_copies=[grant])))
    results = chat.use(
        ("write_draft", {"command": restock("New", attachment_copies=[grant])}),
        SAVE,
        ("load_command", {"command_id": granting["id"]}),
        SAVE,
        patch(("remove", "/definition/attachment_copies")),
        SAVE,
    )
    for refused in results[1::2]:
        (error,) = refused["errors"]
        assert (refused["saved"], error["status"]) == (False, 422)
        assert error["detail"].pop("message")
        assert error["detail"] == {"error": "attachment_copies_rest_only", "path": "definition.attachment_copies"}
    assert [each["revision"] for each in chat.commands()] == [1]
