import asyncio

import pytest

from commands.automation.models import ApiTool
from commands.automation.webhooks.api_tools import outline_api_tools
from commands.automation.webhooks.connectors import call_connector, find_connector, list_connectors
from tests.commands.automation.shop import editable, ok

URL = "https://ann:marker@erp.example/orders?key=marker#marker"
SECRETS = {"headers": {"X-Key": "marker", "Accept": "marker"}, "body": {"token": "marker"}}


def call(access, name, body):
    return asyncio.run(call_connector(find_connector(access, name), body, delivery_id="d1"))


def test_secrets_are_sealed_at_rest_and_redacted_when_read(cast, shop):
    tool = shop.tool(URL, **SECRETS)
    assert (tool["url"], tool["host"], tool["body"]) == ("<REDACTED>", "erp.example", {"redacted": "<REDACTED>"})
    assert tool["headers"] == {"X-Key": "<REDACTED>", "Accept": "<REDACTED>"}
    assert ok(cast.manager.get(f"{cast.url}/api-tools"))["items"] == [tool]
    assert "marker" not in str(ApiTool.objects.filter(id=tool["id"]).values().get())


def test_a_model_sees_only_the_outline(cast, shop):
    shop.tool(URL, **SECRETS)
    [outline] = outline_api_tools(cast.owner.access)
    assert (outline.host, outline.header_names) == ("erp.example", ["Accept", "X-Key"])
    assert (outline.body_keys, outline.wireable) == (["token"], True)


def test_placeholders_keep_the_stored_values(cast, shop, receiver):
    tool = shop.tool(receiver.url, **SECRETS)
    ok(cast.owner.put(f"{cast.url}/api-tools/{tool['id']}", editable(tool, "host") | {"open_to_workflows": True}))
    assert call(cast.member.access, "erp", {"qty": 2}).status == 200
    [sent] = receiver.received
    assert (sent.headers["x-key"], sent.headers["webhook-id"]) == ("marker", "d1")
    assert sent.json == {"token": "marker", "qty": 2}


def test_secrets_do_not_follow_the_url_to_another_origin(cast, shop):
    tool = shop.tool(URL, **SECRETS)
    moved = cast.owner.put(f"{cast.url}/api-tools/{tool['id']}", editable(tool, "host") | {"url": "https://b.example"})
    assert ok(moved, 400)["detail"]["error"] == "unrestorable_callback_secret"


def test_only_open_tools_are_connectors(cast, shop):
    shop.tool(URL, "Closed")
    opened = shop.tool(URL, "Open", open_to_workflows=True)
    assert [connector.name for connector in list_connectors(cast.member.access)] == ["Open"]
    assert find_connector(cast.member.access, "Closed") is None
    assert find_connector(cast.member.access, opened["id"]).name == "Open"


def test_a_get_carries_its_values_in_the_query(cast, shop, receiver):
    shop.tool(f"{receiver.url}/find?key=1", method="GET", open_to_workflows=True)
    call(cast.member.access, "ERP", {"name": "a&b", "qty": 2})
    assert (receiver.received[0].path, receiver.received[0].body) == ("/find?key=1&name=a%26b&qty=2", b"")


def test_a_workflow_cannot_replace_what_the_manager_saved(cast, shop, receiver):
    shop.tool(f"{receiver.url}/find?account=1", method="GET", body={"token": "marker"}, open_to_workflows=True)
    call(cast.member.access, "ERP", {"account": "2", "token": "other", "qty": 2})
    assert receiver.received[0].path == "/find?account=1&token=marker&qty=2"


@pytest.mark.parametrize(
    "change",
    [
        {"url": "erp.example"},
        {"url": "ftp://erp.example"},
        {"url": "https://erp.example:port"},
        {"headers": {"X-Key": "a\r\nb"}},
        {"headers": {"Bad name": "a"}},
        {"headers": {"Content-Length": "1"}},
        {"body": "x" * 100_000},
    ],
)
def test_a_request_that_could_not_be_sent_is_refused(cast, change):
    ok(cast.owner.post(f"{cast.url}/api-tools", {"name": "ERP", "url": URL} | change), 422)


def test_names_are_unique_in_a_room(cast, shop):
    shop.tool(URL)
    ok(cast.owner.post(f"{cast.url}/api-tools", {"name": "ERP", "url": URL}), 409)


@pytest.mark.parametrize("path", ["api-tools", "webhook-secret"])
def test_only_a_signed_in_manager_gets_in(cast, path):
    callers = cast.manager, cast.member, cast.owner.api_key(), cast.outsider
    assert [caller.get(f"{cast.url}/{path}").status_code for caller in callers] == [200, 403, 403, 404]


def test_a_tool_in_use_cannot_be_deleted(cast, shop):
    tool = shop.tool(URL)
    path = f"{cast.url}/api-tools/{tool['id']}"
    trigger = shop.trigger({"type": "webhook", "api_tool_id": tool["id"]})
    command = shop.log_command(
        callbacks=[{"name": "erp", "api_tool_id": tool["id"]}], triggers=[{"on": "succeeded", "callback": "erp"}]
    )
    dependents = ok(cast.owner.delete(path), 409)["detail"]["dependents"]
    assert {each["id"] for each in dependents} == {command["id"], trigger["id"]}
    ok(cast.owner.delete(trigger["url"]))
    ok(cast.owner.delete(f"{cast.url}/commands/{command['id']}"))
    ok(cast.owner.delete(path))
