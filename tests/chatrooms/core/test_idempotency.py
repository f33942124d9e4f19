"""Repeating a request whose answer was lost."""

import threading
from datetime import timedelta

import httpx
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.utils import timezone
from redis import RedisError

from chatrooms.core.models import KeptAnswer
from chatrooms.core.web.idempotency import answers
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.sql import execute, fetch_column
from tests.support.model import pinned_model
from tests.support.program import wait_for
from tests.support.tables import column, ok, refused
from tests.support.writing import at_once

KEY = {"Idempotency-Key": "k"}


@pytest.fixture
def items(sheet):
    return sheet("Items", column("N", "integer"), member_access="write")


def numbers(count):
    return ("N\n" + "".join(f"{n}\n" for n in range(count))).encode()


def send(items, content, by=None, **fields):
    form = {"file": SimpleUploadedFile("items.csv", content), **fields}
    return Client().post(f"{items.url}/import", form, headers=(by or items.by).headers | KEY)


def count(items):
    return len(items.all_ids(limit=1000))


def test_an_import_repeated_while_the_first_still_runs_is_made_once(cast, items, server):
    def post(timeout):
        with cast.owner.http(server) as http:
            files = {"file": ("items.csv", numbers(5_000))}
            return http.post(f"{items.url}/import", files=files, headers=KEY, timeout=timeout)

    def waiting():
        return fetch_column("SELECT count(*) FROM pg_locks WHERE NOT granted")[0]

    answered = []
    with transaction.atomic():
        execute(f"LOCK {room_snapshot(cast.owner.access).table(items.id).relation} IN SHARE MODE")
        with pytest.raises(httpx.ReadTimeout):
            post(0.5)
        wait_for(lambda: waiting() == 1)
        repeat = threading.Thread(target=lambda: answered.append(post(60)))
        repeat.start()
        wait_for(lambda: waiting() == 2)
    repeat.join()
    assert ok(answered[0])["inserted"] == count(items) == 5_000
    assert ok(post(60)) == ok(answered[0])


def test_a_repeat_that_cannot_wait_longer_is_told_to_try_again(items, monkeypatch):
    monkeypatch.setattr(answers, "WAIT_SECONDS", 0.1)
    with transaction.atomic():
        first = ok(send(items, numbers(2)))
        (early,) = at_once([lambda: send(items, numbers(2))])
    assert "still running" in refused(early, 503, "busy")["message"]
    assert (ok(send(items, numbers(2))), count(items)) == (first, 2)


def test_a_write_whose_answer_cannot_be_kept_is_not_made(items, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(answers, "seal", lambda answer: 1 / 0)
        send(items, numbers(2))
    assert count(items) == 0


def test_another_file_or_option_under_the_key_is_refused(items):
    ok(send(items, numbers(2)))
    for other in (send(items, numbers(3)), send(items, numbers(2), key="N")):
        refused(other, 422, "idempotency_key_reused")
    assert count(items) == 2


def test_neither_a_preview_nor_a_refusal_uses_up_the_key(items):
    ok(send(items, numbers(2), preview=True))
    assert send(items, b"N\nmany\n").status_code == 422
    ok(send(items, numbers(2)))
    assert count(items) == 2


def test_each_person_has_their_own_keys(cast, items):
    assert ok(send(items, numbers(1)))["run_id"] != ok(send(items, numbers(1), cast.member))["run_id"]


def test_a_limited_credential_does_not_get_a_wider_ones_answer(cast, items):
    ok(send(items, numbers(1)))
    refused(send(items, numbers(1), cast.owner.api_key(chatroom_id=cast.room.id)), 422, "idempotency_key_reused")


def test_an_approved_run_that_fails_is_still_recorded(cast, sheet):
    names = sheet("Names", column("Name", unique=True))
    names.gate(approver_ids=[cast.member.id])
    first, second = (f"{cast.url}/runs/{names.write({'Name': 'a'})['X-Run-Id']}" for _ in range(2))
    ok(cast.member.post(f"{first}/approve"))
    refused(cast.member.post(f"{second}/approve", headers=KEY), 409, "constraint_violation")
    assert ok(cast.owner.get(second))["status"] == "failed"


def test_a_turn_that_could_not_be_queued_does_not_use_up_the_key(cast, worker, monkeypatch):
    def say():
        return cast.owner.post(f"{cast.url}/commands/composer/chat", {"client_id": "a", "message": "Hi"}, headers=KEY)

    def unreachable(*_arguments):
        raise RedisError

    with pinned_model() as model:
        model.respond = lambda request: "Hello."
        with monkeypatch.context() as patch:
            patch.setattr("composer.turns.starting.enqueue", unreachable)
            assert say().status_code == 503
        turn = ok(say(), 202)
        assert ok(cast.owner.get(f"{turn['poll_path']}&wait_seconds=20"))["result"]["status"] == "answered"
        assert (ok(say(), 202), len(model.received)) == (turn, 1)


def test_a_kept_secret_is_sealed_and_is_forgotten_in_time(cast):
    def new_key():
        return ok(cast.owner.post("/private/api-keys", {"name": "a"}, headers=KEY), 201)["key"]

    secret = new_key()
    answers.forget_old()
    assert new_key() == secret
    assert secret not in str(list(KeptAnswer.objects.values_list()))
    KeptAnswer.objects.update(created_at=timezone.now() - timedelta(days=answers.KEPT_DAYS, seconds=1))
    answers.forget_old()
    assert new_key() != secret


@pytest.mark.parametrize("in_meta", [True, False])
def test_mcp_takes_a_key(cast, items, in_meta):
    definition = {"version": 2, "inputs": [], "steps": [{"kind": "insert", "table": "Items", "values": {}}]}
    ok(cast.owner.post(f"{cast.url}/commands", {"name": "Add", "agent_enabled": True, "definition": definition}), 201)

    def call(key):
        params = {"name": "add", **({"_meta": {"idempotencyKey": key}} if in_meta else {})}
        headers = {"Accept": "application/json, text/event-stream", "Idempotency-Key": "same" if in_meta else key}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return ok(cast.owner.post(f"/mcp/chatroom/{cast.room.id}", request, headers=headers))["result"]

    assert call("a") == call("a") != call("b")
    assert count(items) == 2
    if in_meta:
        assert "printable characters" in call(5)["content"][0]["text"]
