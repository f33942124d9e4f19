import hmac
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook

from chatrooms.core import json
from commands.automation.endpoints import limits
from commands.automation.endpoints.models import Call
from commands.automation.endpoints.webhooks import calls
from tests.support.long_jobs import GATE, running
from tests.support.tables import ok, refused
from tests.support.writing import Script


def test_a_call_runs_as_the_publisher_and_shows_nothing_unless_chosen(clinic, cast):
    body = {"who": "Ann", "slot": clinic.late, "more": [1, {"x": None}]}
    answer = ok(clinic.webhook().call(body))
    assert answer == {"run_id": answer["run_id"], "status": "succeeded", "output": None}
    run = ok(cast.owner.get(f"{cast.url}/runs/{answer['run_id']}"))
    assert (run["user_id"], run["source"]) == (str(cast.owner.id), "webhook")
    assert ok(clinic.webhook(show_output=True).call(body))["output"] == {"doctor": "Li"}
    assert clinic.names == ["Ann", "Ann"]


def test_a_link_is_found_by_its_key(clinic):
    hook = clinic.webhook(inputs={"name": "$body.who", "slot": {"key": "$body.time"}})
    ok(hook.call({"who": "Ann", "time": "10:00"}))
    assert refused(hook.call({"who": "Bob", "time": 11}), 422, "invalid_inputs")["errors"][0]["error"] == "no_match"
    assert clinic.slots.values("Left") == [1, 49, 50]


def test_a_key_belongs_to_its_endpoint_whoever_publishes_it(clinic, cast):
    first, second = (clinic.webhook(dedupe="$body.id") for _ in range(2))
    body = {"id": 7, "who": "Ann", "slot": clinic.late}
    run_id = ok(first.call(body))["run_id"]
    ok(cast.manager.post(f"{first.url}/confirm", {}))
    again = ok(first.call(body | {"who": "Changed", "id": "7"}))
    assert again["run_id"] == run_id
    assert ok(second.call(body))["run_id"] != run_id
    for empty in (None, "", " ", [], {"a": 1}):
        assert refused(first.call(body | {"id": empty}), 422, "invalid_body")["path"] == "dedupe"
    assert clinic.names == ["Ann", "Ann"]


def test_simultaneous_calls_with_one_key_run_once(clinic, cast, server):
    hook = clinic.webhook(dedupe="$body.id")
    with cast.anonymous.http(server) as client, ThreadPoolExecutor(8) as threads:
        bodies = [{"id": n // 4, "who": f"P{n % 2}", "slot": clinic.late} for n in range(24)]
        answers = [ok(each) for each in threads.map(lambda body: client.post(hook.path, json=body), bodies)]
    assert len({each["run_id"] for each in answers}) == len(clinic.names) == 6


def test_what_is_refused_gets_its_status_and_writes_nothing(clinic, cast):
    hook = clinic.webhook()
    assert "not valid JSON" in refused(hook.call(b"{"), 422, "invalid_request")["message"]
    assert refused(hook.call({"slot": clinic.late}), 422, "invalid_inputs")["errors"][0]["path"] == "inputs.name"
    assert refused(hook.call("text"), 422, "invalid_body")["path"] == "inputs.name"
    refused(hook.call({"who": "x" * limits.BODY_BYTES}), 413, "too_large")
    refused(cast.anonymous.post(hook.path[:-1]), 404, "not_found")
    refused(cast.anonymous.post(hook.path.replace(str(cast.room.id), str(cast.owner.id))), 404, "not_found")
    assert cast.anonymous.get(hook.path.replace("/webhooks/", "/forms/")).status_code == 404
    assert [each["http_status"] for each in hook.calls()] == [413, 422, 422, 422]
    ok(cast.owner.delete(hook.url), 204)
    refused(hook.call({"who": "Ann", "slot": clinic.late}), 410, "endpoint_gone")
    refused(hook.replay(hook.calls()[1]), 410, "endpoint_gone")
    refused(cast.owner.post(f"{hook.url}/confirm", {}), 410, "endpoint_gone")
    assert clinic.names == []


def test_a_sender_gets_the_commands_words_and_never_the_names_of_tables(clinic):
    hook = clinic.webhook()
    ok(clinic.bookings.change("Name", unique=True))
    ok(hook.call({"who": "Ann", "slot": clinic.early}))
    full = refused(hook.call({"who": "Bob", "slot": clinic.early}), 409, "assertion_failed")
    assert full == {"error": "assertion_failed", "message": "09:00 is full"}
    assert "Name" not in str(refused(hook.call({"who": "Ann", "slot": clinic.late}), 409, "constraint_violation"))
    assert "Name" in hook.calls()[0]["message"]


def test_a_sender_is_not_told_of_the_job_in_the_way(clinic, cast, monkeypatch):
    monkeypatch.setattr("chatrooms.tables.limits.LOCK_WAIT_SECONDS", 0.4)
    hook, job = clinic.webhook(), Script(f"DELETE FROM <Bookings>; PERFORM pg_advisory_xact_lock_shared({GATE}, 0);")
    with running(lambda: job.run(cast.owner)):
        told = str(refused(hook.call({"who": "Ann", "slot": clinic.late}), 503, "busy"))
    for private in ("Bookings", cast.owner.username):
        assert private in hook.calls()[0]["message"]
        assert private not in told


@pytest.mark.parametrize("dedupe", [None, "$body.who"])
def test_a_failed_call_is_replayed_afresh_and_once(clinic, cast, dedupe):
    hook, body = clinic.webhook(dedupe=dedupe), {"who": "Bob", "slot": clinic.early}
    ok(hook.call(body | {"who": "Ann"}))
    refused(hook.call(body), 409, "assertion_failed")
    failed, succeeded = hook.calls()
    assert ok(cast.owner.get(f"{hook.url}/calls/{failed['id']}"))["body"] == json.dumps_text(body)
    refused(hook.replay(failed), 409, "assertion_failed")
    ok(clinic.slots.patch(clinic.early, {"Left": 5}))
    outcomes = [ok(hook.replay(call)) for call in (failed, failed, succeeded)]
    assert [(each["status"], each["can_replay"]) for each in outcomes] == [("succeeded", False)] * 3
    assert hook.calls(status="failed") == []
    if dedupe:
        assert ok(hook.call(body))["run_id"] == outcomes[0]["run_id"]
    assert clinic.names == ["Ann", "Bob"]
    refused(cast.manager.get(f"{hook.url}/calls"), 403, "forbidden")


def test_its_publisher_may_approve_its_runs_and_no_others_of_their_own(clinic, cast):
    hook = clinic.webhook(dedupe="$body.who")
    clinic.bookings.gate(approver_ids=[cast.owner.id])
    ann, bob, cy = (ok(hook.call({"who": who, "slot": clinic.early}), 202)["run_id"] for who in ("Ann", "Bob", "Cy"))
    assert "Someone from outside asks" in cast.owner.get("/private/notifications").text
    ok(cast.owner.post(f"{cast.url}/runs/{ann}/approve", {}))
    refused(cast.owner.post(f"{cast.url}/runs/{bob}/approve", {}), 409, "assertion_failed")
    ok(cast.owner.post(f"{cast.url}/runs/{cy}/reject", {}))
    assert [(each["status"], each["can_replay"]) for each in hook.calls()] == [
        ("rejected", False),
        ("failed", True),
        ("succeeded", False),
    ]
    assert hook.calls()[1]["message"] == "09:00 is full"
    refused(hook.call({"who": "Cy", "slot": clinic.late}), 409, "run_rejected")
    own = cast.owner.post(f"{clinic.command_url}/execute", {"inputs": {"name": "Me", "slot": clinic.late}})
    refused(own, 409, "no_approver")
    assert clinic.names == ["Ann"]


def test_standard_webhooks_signatures_as_the_official_library_makes_them(clinic, cast):
    hook = clinic.webhook(signature={"scheme": "standard"})
    secret, now = hook.made["secret"], timezone.now()
    body = json.dumps({"who": "陳", "slot": clinic.late})

    def headers(secret=secret, at=now, signed=body, message_id="msg_1"):
        signature = Webhook(secret).sign(message_id, at, signed.decode())
        given = {"id": message_id, "timestamp": str(int(at.timestamp())), "signature": f"v1,b2xk {signature}"}
        return {f"webhook-{name}": value for name, value in given.items()}

    wrong = [{}, headers("whsec_b3RoZXI="), headers(signed=body + b" "), headers() | {"webhook-id": "msg_2"}]
    wrong += [headers(at=now + timedelta(minutes=minutes)) for minutes in (-10, 10)]
    wrong += [headers() | {"webhook-timestamp": text} for text in ("nan", "1e99", "é")]
    for each in wrong:
        refused(hook.call(body, **each), 401, "invalid_signature")
    assert clinic.names == []
    refused(hook.replay(hook.calls()[0]), 409, "not_replayable")
    assert ok(hook.call(body, **headers())) == ok(hook.call(body, **headers()))
    assert [each["repeated"] for each in hook.calls(limit=2)] == [True, False]

    spec = {"kind": "webhook", "inputs": hook.made["inputs"], "signature": {"scheme": "standard"}}
    assert ok(cast.owner.put(hook.url, spec))["secret"] is None
    ok(hook.call(body, **headers(message_id="msg_3")))
    assert secret not in cast.owner.get(hook.url).text
    refused(clinic.publish(**spec | {"signature": {"scheme": "standard", "secret": "é!"}}), 422, "invalid_endpoint")
    assert clinic.names == ["陳", "陳"]


def test_an_hmac_in_a_named_header(clinic):
    hook = clinic.webhook(signature={"scheme": "hmac", "header": "X-Shop-Hmac", "secret": "hush"})
    body = json.dumps({"who": "Ann", "slot": clinic.late})
    digest = hmac.digest(b"hush", body, "sha256")
    for written in (digest.hex(), f"sha256={digest.hex().upper()}", b64encode(digest).decode()):
        ok(hook.call(body, **{"x-shop-hmac": written}))
    for written in ("", digest.hex()[:-1], "é", hmac.digest(b"other", body, "sha256").hex()):
        refused(hook.call(body, **{"x-shop-hmac": written}), 401, "invalid_signature")
    assert len(clinic.names) == 3


def test_no_kind_of_call_pushes_out_those_that_await_a_replay(clinic, cast, monkeypatch):
    hook = clinic.webhook()
    for name in ("KEPT_CALLS", "KEPT_FAILED_CALLS", "KEPT_UNREAD_CALLS"):
        monkeypatch.setattr(limits, name, 2)
    for body in ({}, {"who": "Ann", "slot": clinic.late}, {"who": "x" * limits.BODY_BYTES}):
        for _ in range(3):
            hook.call(body)
    calls.prune_all()
    first = ok(cast.owner.get(f"{hook.url}/calls", {"limit": 4}))
    kept = first["items"] + hook.calls(cursor=first["next_cursor"])
    assert [each["http_status"] for each in kept] == [413, 413, 200, 200, 422, 422]
    Call.objects.filter(id=kept[-1]["id"]).update(received_at=timezone.now() - timedelta(days=limits.CALL_DAYS + 1))
    calls.prune_all()
    assert len(hook.calls()) == 5
