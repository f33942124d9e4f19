"""A room file without records."""

import json
import re

import pytest

from commands.automation.webhooks.api_tools import request_of_tool
from tests.commands.plans.room_files.rooms import (
    SECRETS,
    another_room,
    export,
    furnish,
    named,
    run,
    send,
    sheet_in,
    structure,
)
from tests.support.cast import Cast
from tests.support.tables import column, ok, refused


@pytest.fixture(scope="module")
def source():
    cast = Cast()
    furnish(cast)
    return cast


@pytest.fixture
def file(source):
    return json.loads(export(source))


@pytest.fixture
def target(source):
    return another_room(source)


@pytest.fixture
def production(target, file):
    ok(send(target, file, secrets=SECRETS))
    return target


def changes(report):
    return [(each["action"], each["kind"], each["name"], *each["fields"]) for each in report["changes"]]


def test_the_file_has_no_secret_and_no_id(source):
    text = export(source).decode()
    assert not re.search(r"hush|hooks\.invalid|col_|[0-9a-f]{8}-[0-9a-f]{4}-", text)
    assert f"<user:{source.member.username}>" in text
    assert "$row.<column:Teams/Note/2> * 2" in text


def test_an_imported_room_exports_the_same_and_works(source, production):
    assert structure(production) == structure(source)
    assert ok(run(production, "A caller"))["output"] == {"id": 1, "rate": "1.25", "who": False}
    assert ok(sheet_in(production, "Items").write({"Qty": 101}), 202)["status"] == "pending_approval"


def test_a_version_1_file_with_one_of_everything_imports_and_imports_again(source, target):
    def without_keys(content):
        return json.loads(re.sub(rb'\n *"(key|room)": "[0-9a-f]{12}",', b"", content))

    older = without_keys(export(source)) | {"version": 1}
    assert "room" not in older and "key" not in older["tables"][0]
    ok(send(target, older, secrets=SECRETS))
    assert without_keys(export(target)) | {"version": 1} == older
    assert ok(send(target, older))["changes"] == []


def test_importing_again_changes_nothing(production, file):
    assert ok(send(production, file))["changes"] == []
    assert {each["revision"] for each in ok(production.owner.get(f"{production.url}/commands"))["items"]} == {1}


def test_missing_secrets_are_listed_and_nothing_arrives_without_them(target, file):
    assert set(ok(send(target, file, preview=True))["missing_secrets"]) == set(SECRETS)
    assert set(refused(send(target, file), 422, "incomplete_import")["missing_secrets"]) == set(SECRETS)
    assert structure(target) == {}


def test_a_preview_changes_nothing(target, file):
    report = ok(send(target, file, secrets=SECRETS, preview=True))
    assert ("add", "command", "A caller") in changes(report)
    assert structure(target) == {}


def test_a_fault_in_the_last_part_leaves_nothing(target, file):
    file["workflows"][0]["yaml"] = ["name: Greet", "steps: 5"]
    assert send(target, file, secrets=SECRETS).json()["detail"]["problems"][0]["name"] == "Greet"
    assert structure(target) == {}


def test_people_of_another_company_are_asked_for(source, file, cast):
    assert refused(send(cast, file, secrets=SECRETS), 422, "incomplete_import")["missing_users"] == [
        source.member.username
    ]
    outside = send(cast, file, secrets=SECRETS, users={source.member.username: cast.colleague.username})
    assert "None of its approvers" in outside.json()["detail"]["message"]
    ok(send(cast, file, secrets=SECRETS, users={source.member.username: cast.member.username}))
    assert ok(cast.owner.get(f"{sheet_in(cast, 'Items').url}/approval"))["approver_ids"] == [str(cast.member.id)]


def test_a_later_version_updates_by_name_and_keeps_records_secrets_and_extras(production, file):
    items = sheet_in(production, "Items")
    items.add({"Name": "Tea", "Qty": 3})
    ok(items.add_column("Local"), 201)
    table = named(file["tables"], "Items")
    table["columns"].insert(1, column("Colour"))
    table["triggers"][0]["when"] = "$row.Colour = 'red'"
    del table["approval"], file["workflows"]
    file["api_tools"][0]["description"] = "New"
    file["schedules"][0]["cron"] = "0 8 1 1 *"
    named(file["commands"], "Write log")["description"] = "New"
    assert changes(ok(send(production, file))) == [
        ("add", "column", "Items.Colour"),
        ("update", "api_tool", "ERP", "description"),
        ("update", "command", "Write log", "description"),
        ("update", "trigger", "Items: Watch", "when"),
        ("update", "schedule", "Write log (0 8 1 1 *)", "cron"),
    ]
    assert list(items.rows()[0].items())[:3] == [("Name", "Tea"), ("Colour", None), ("Qty", 3)]
    after = json.loads(export(production))
    assert named(after["tables"], "Items")["approval"] and after["workflows"] and len(after["schedules"]) == 1
    assert items.describe("Local")
    tool_id = ok(production.owner.get(f"{production.url}/api-tools"))["items"][0]["id"]
    assert request_of_tool(production.room.id, tool_id).headers == {"X-Key": "hush-2"}


def test_a_column_a_command_and_its_caller_can_change_together(production, file):
    named(named(file["tables"], "Log")["columns"], "Amount").update(type="date", scale=None)
    log = named(file["commands"], "Write log")["definition"]
    log["inputs"][1] = {"name": "day", "type": "date"}
    log["steps"][1]["values"]["Amount"] = "$input.day"
    assert "A caller" in refused(send(production, file), 409, "in_use")["message"]
    named(file["commands"], "A caller")["definition"]["steps"][0]["inputs"]["day"] = "date('2026-03-01')"
    assert "Watch" in refused(send(production, file), 409, "in_use")["message"]
    named(file["tables"], "Items")["triggers"][0]["actions"][0]["inputs"]["day"] = "$today"
    file["schedules"][0]["inputs"]["day"] = "$today"
    ok(send(production, file))
    ok(run(production, "A caller"))
    assert sheet_in(production, "Log").values("Amount") == ["2026-03-01"]


def test_a_change_that_would_break_what_only_the_room_has_is_refused(production, file):
    ok(sheet_in(production, "Items").add_column("Half", "computed", expression="$row.Price / 2"), 201)
    named(named(file["tables"], "Items")["columns"], "Price").update(type="date", scale=None)
    assert "Items.Half" in refused(send(production, file), 409, "in_use")["message"]


def test_a_renamed_command_keeps_its_tool_name(target, file):
    named(file["commands"], "A caller")["name"] = "Renamed"
    ok(send(target, file, secrets=SECRETS))
    assert named(ok(target.owner.get(f"{target.url}/commands"))["items"], "Renamed")["agent_tool_name"] == "a_caller"


def test_only_managers_may_and_triggers_take_a_moderator(source, file):
    refused(source.member.get(f"{source.url}/export"), 403, "forbidden")
    refused(send(source, file, by=source.member), 403, "forbidden")
    assert "Items" in refused(source.manager.get(f"{source.url}/export"), 403, "forbidden")["message"]
    assert "Items" in refused(send(source, file, by=source.manager), 403, "forbidden")["message"]


def test_windows_line_ends_and_a_byte_order_mark_are_read(source, production):
    assert ok(send(production, b"\xef\xbb\xbf" + export(source).replace(b"\n", b"\r\n")))["changes"] == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not valid JSON"),
        (b"[]", "not a room file"),
        ("{}".encode("utf-16"), "UTF-8"),
        (b'{"format": "command-composer-room", "version": 3}', "version 1–2"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(cast, content, words):
    assert words in refused(send(cast, content), 422, "unreadable_file")["message"]


def test_text_that_looks_like_a_reference_arrives_as_text():
    cast = Cast()
    text = f"Write <user:{cast.member.username}>, <user:name>, <table:a/b%2F> or <literal:x>."
    ok(
        cast.owner.post(
            f"{cast.url}/tables", {"name": "<user:x>", "description": text, "columns": [column("<user:y>")]}
        ),
        201,
    )
    ok(
        cast.owner.post(f"{cast.url}/api-tools", {"name": "ERP", "description": text, "url": "https://erp.invalid"}),
        201,
    )
    other = another_room(cast)
    ok(send(other, export(cast), secrets={"api_tools/ERP/url": "https://erp.invalid"}))
    for kind in ("tables", "api-tools"):
        assert ok(other.owner.get(f"{other.url}/{kind}"))["items"][0]["description"] == text
    assert ok(send(other, export(cast)))["changes"] == []
