import pytest
from django.test import Client
from standardwebhooks import Webhook

from tests.commands.automation.shop import ok
from tests.support.loopback import Receiver

pytestmark = pytest.mark.usefixtures("worker")


@pytest.fixture
def run(cast, shop, receiver):
    """Runs a new command whose callback goes to the receiver."""

    def run(on="succeeded", note="hello", **callback):
        callback = {"name": "erp", **({} if "api_tool_id" in callback else {"url": f"{receiver.url}/in"}), **callback}
        command = shop.log_command(callbacks=[callback], triggers=[{"on": on, "callback": "erp"}])
        return cast.member.post(command["execute_path"], {"inputs": {"note": note, "amount": "1.10"}}).json()

    return run


def secret(cast):
    return ok(cast.owner.get(f"{cast.url}/webhook-secret"))["secret"]


def test_a_callback_is_filled_in_signed_and_shown_in_the_run_log(cast, shop, run, receiver):
    body = {"note": "$input.note", "lines": ["$output.amount"], "run": "$run.id", "text": "is $input.note"}
    result = run(headers={"X-Key": "marker"}, body=body)
    [sent], [delivery] = receiver.wait_for(1), shop.settled()
    verified = Webhook(secret(cast)).verify(sent.body, sent.headers)
    assert verified == {"note": "hello", "lines": ["1.10"], "run": result["run_id"], "text": "is $input.note"}
    assert (sent.headers["x-key"], sent.headers["webhook-id"]) == ("marker", str(delivery.id))
    [logged] = ok(cast.owner.get(f"{cast.url}/runs/{result['run_id']}"))["deliveries"]
    assert (logged["status"], logged["result"]) == ("delivered", "HTTP 200")
    assert "marker" not in str(delivery.payload)


def test_without_a_body_a_callback_describes_the_run(run, receiver):
    refusal = run(on="failed", note="bad")["detail"]
    event = receiver.wait_for(1)[0].json
    assert (event["type"], event["data"]["run_id"]) == ("command.failed", refusal["run_id"])
    assert (event["data"]["inputs"]["note"], event["data"]["error"]["message"]) == ("bad", "That note is bad")


def test_a_callback_can_go_through_an_api_tool(shop, run, receiver):
    tool = shop.tool(receiver.url, method="PUT", headers={"X-Key": "marker"}, body={"token": "$input.note", "n": 0})
    run(api_tool_id=tool["id"], body={"n": "$output.id"})
    [sent] = receiver.wait_for(1)
    assert (sent.method, sent.headers["x-key"], sent.json) == ("PUT", "marker", {"token": "$input.note", "n": 1})


def test_a_failed_attempt_is_repeated_with_the_same_id_and_body(shop, run, receiver):
    receiver.answers.append((500,))
    run()
    first, second = receiver.wait_for(2)
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)
    assert [(delivery.status, delivery.attempts) for delivery in shop.settled()] == [("delivered", 2)]


def test_a_private_address_that_is_not_listed_fails_at_once(shop, run):
    with Receiver("127.0.0.2") as unlisted:
        run(url=f"{unlisted.url}/marker")
        [delivery] = shop.settled()
    assert (delivery.status, delivery.attempts, unlisted.received) == ("failed", 1, [])
    assert "COMPOSER_ALLOWED_CALLBACK_HOSTS" in delivery.result
    assert "marker" not in delivery.result


def test_after_a_rotation_both_secrets_verify(cast, run, receiver):
    old = secret(cast)
    new = ok(cast.owner.post(f"{cast.url}/webhook-secret/rotate"))["secret"]
    run()
    [sent] = receiver.wait_for(1)
    assert new != old
    assert Webhook(old).verify(sent.body, sent.headers) == Webhook(new).verify(sent.body, sent.headers)


def test_the_author_hears_of_a_failure_and_an_operator_retries_it(cast, shop, run, receiver):
    receiver.answers.append((410,))
    run()
    shop.settled()
    assert [each["message"] for each in shop.notifications()] == ["The callback erp of Write log failed: HTTP 410"]
    [failed] = ok(cast.root.get("/root/deliveries", {"chatroom_id": cast.room.id}))["items"]
    retry = f"/root/deliveries/{failed['id']}/retry"
    ok(cast.manager.post(retry), 403)
    ok(cast.root.post(retry), 202)
    assert [delivery.status for delivery in shop.settled()] == ["delivered"]
    assert receiver.received[1].headers["webhook-id"] == failed["id"]
    ok(cast.root.post(retry), 409)


def test_admin_lists_a_failure_without_its_payload_and_retries_it(cast, shop, receiver):
    receiver.answers.append((410,))
    shop.trigger({"type": "webhook", "url": receiver.url})
    shop.add(Name="marker")
    [delivery] = shop.settled()
    operator = Client()
    operator.force_login(cast.root.user)
    listed = operator.get("/admin/automation/delivery/", {"room_id": cast.room.id}).text
    detail = operator.get(f"/admin/automation/delivery/{delivery.id}/change/").text
    assert "HTTP 410" in listed and "HTTP 410" in detail and "marker" not in listed + detail
    retry = f"/admin/automation/delivery/{delivery.id}/press/retry/"
    assert retry in listed
    operator.post(retry)
    assert [delivery.status for delivery in shop.settled()] == ["delivered"]


def test_approval_events_reach_their_callbacks(cast, shop, receiver):
    ok(cast.owner.put(f"{shop.log['url']}/approval", {"approver_ids": [cast.owner.id], "on": ["insert"]}))
    events = ["approval_requested", "approved", "succeeded"]
    command = shop.log_command(
        callbacks=[{"name": "erp", "url": receiver.url}], triggers=[{"on": on, "callback": "erp"} for on in events]
    )
    run_id = ok(cast.member.post(command["execute_path"], {"inputs": {"note": "x"}}), 202)["run_id"]
    receiver.wait_for(1)
    ok(cast.owner.post(f"{cast.url}/runs/{run_id}/approve"))
    assert sorted(sent.json["type"] for sent in receiver.wait_for(3)) == [f"command.{on}" for on in events]
