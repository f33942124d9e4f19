from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from chatrooms.core.storage.redis import redis
from chatrooms.jobs.events import group_of
from chatrooms.tables.writes.engine.events import table_channel
from tests.support.cast import Cast
from tests.support.tables import Sheet, column
from tests.support.writing import at_once, error_of, run_url


def test_create_update_and_delete(cast, notes):
    created = notes.write({"Title": "a", "Amount": Decimal("1.005")})
    assert (created.status_code, created.json()["values"]) == (201, {"Title": "a", "Amount": "1.01", "No": "N-1"})
    updated = notes.patch(1, {"Amount": None}, headers={"If-Match": '"1"'})
    assert updated.json() == {"id": 1, "version": 2, "values": {"Title": "a", "Amount": None, "No": "N-1"}}
    assert notes.delete(1).status_code == 204
    assert notes.records() == {}


def test_effects_have_the_same_json_forms_as_records():
    cast = Cast("Asia/Taipei")
    columns = [column(kind, kind) for kind in ("text", "integer", "boolean", "date", "datetime", "user")]
    columns += [column("whole", "decimal", scale=0), column("tiny", "decimal", scale=10)]
    sheet = Sheet(cast, "All", [*columns, column("tags", "multi_select", options=["a", "{b}"])])
    values = {"text": "100% \\ '\t\n", "integer": 2**53 + 1, "boolean": True, "date": "2026-03-01", "tags": ["{b}"]}
    values |= {"datetime": "2026-03-01T00:30", "user": cast.owner.id, "whole": "1" * 30, "tiny": "0.0000000001"}
    for response in (sheet.write(values), sheet.bulk([values])):
        (effect,) = cast.owner.get(run_url(cast, response)).json()["effects"]
        assert effect["after"] == sheet.records()[effect["record_id"]] == sheet.records()[1]


@pytest.mark.parametrize(("tag", "error"), [("7", (409, "stale_version")), ("x", (422, "invalid_request"))])
def test_if_match_guards_a_change(notes, tag, error):
    notes.add({"Title": "a"})
    assert error_of(notes.patch(1, {"Title": "b"}, headers={"If-Match": tag})) == error
    assert error_of(notes.delete(1, headers={"If-Match": tag})) == error
    assert notes.values("Title") == ["a"]


def test_of_concurrent_edits_of_one_version_one_wins(notes):
    notes.add({"Title": "a"})
    responses = at_once([lambda: notes.patch(1, {"Title": "b"}, headers={"If-Match": "1"})] * 6)
    assert sorted(response.status_code for response in responses) == [200] + [409] * 5


@pytest.mark.parametrize("record_id", [9, 10**30])
def test_a_missing_record_is_404(cast, notes, record_id):
    assert notes.patch(record_id, {}).status_code == notes.delete(record_id).status_code == 404
    assert cast.owner.get(f"{notes.url}/records/{record_id}/history").json()["items"] == []


def test_writing_takes_write_access(cast, shop):
    for person, status in [(cast.member, 403), (cast.outsider, 404), (cast.owner.api_key(read_only=True), 403)]:
        sheet = shop.products
        responses = [
            sheet.write({}, person),
            sheet.patch(1, {}, person),
            sheet.delete(1, person),
            sheet.bulk([], person),
        ]
        assert [response.status_code for response in responses] == [status] * 4


def test_a_linked_record_cannot_be_deleted(cast, shop):
    shop.order(cast.owner, S1=1)
    assert error_of(shop.products.delete(1)) == (409, "constraint_violation")


def test_a_refused_write_leaves_no_gap_in_autonumbers(notes):
    notes.add({"Title": "a"})
    assert error_of(notes.write({"Title": "a"})) == (409, "constraint_violation")
    assert notes.bulk([{"Title": "b"}, {"Title": "b"}]).json()["detail"]["row"] == 2
    notes.bulk([{"Title": "b"}, {}])
    assert notes.values("No") == ["N-1", "N-2", "N-3"]


def test_an_idempotency_key_writes_once(notes):
    for write in (lambda **key: notes.write({}, **key), lambda **key: notes.bulk([{}, {}], **key)):
        headers = {"Idempotency-Key": str(len(notes.records()))}
        assert write(headers=headers).json() == write(headers=headers).json()
    assert len(notes.records()) == 3
    assert notes.bulk([{}], headers=headers).status_code == 422


def test_bulk_gives_an_omitted_column_its_default_and_keeps_an_explicit_null(cast):
    sheet = Sheet(cast, "T", [column("Qty", "integer", default=5)])
    items = sheet.bulk([{"Qty": 1}, {}, {"Qty": None}]).json()["items"]
    assert [item["values"]["Qty"] for item in items] == [1, 5, None]


def test_bulk_takes_none_to_ten_thousand(notes):
    assert notes.bulk([]).json()["items"] == []
    assert len(notes.bulk([{}] * 10_000).json()["items"]) == 10_000
    assert notes.bulk([{}] * 10_001).status_code == 422


def test_bulk_refuses_an_unknown_key(cast, notes):
    assert cast.owner.post(f"{notes.url}/records/bulk", {"records": [{"values": {}, "id": 1}]}).status_code == 422


def test_query_counts_do_not_grow_with_rows(notes):
    def count(action):
        with CaptureQueriesContext(connection) as queries:
            action()
        return len(queries)

    notes.add({})
    assert count(lambda: notes.bulk([{}])) == count(lambda: notes.bulk([{}] * 500))
    assert count(lambda: notes.patch(1, {"Title": "a"})) == 6


def test_a_commit_is_announced_and_a_refusal_is_not(notes):
    with redis().pubsub() as listener:
        listener.subscribe(f"asgi__group__{group_of(table_channel(notes.id))}")
        listener.get_message(timeout=5)
        assert notes.bulk([{"Title": "a"}, {"Title": "a"}]).status_code == 409
        run_id = notes.write({"Title": "b"})["X-Run-Id"]
        assert run_id.encode() in listener.get_message(timeout=5)["data"]


def test_history_runs_back_to_the_bulk_insert(cast, notes):
    notes.bulk({"Title": str(n)} for n in range(200))
    notes.patch(1, {"Title": "first"}, by=cast.member)
    notes.delete(1)
    url = f"{notes.url}/records/1/history"
    newer = cast.member.get(url, {"limit": 2}).json()
    older = cast.member.get(url, {"cursor": newer["next_cursor"]}).json()
    assert [(entry["op"], entry["user_name"]) for entry in newer["items"]] == [
        ("delete", cast.owner.username),
        ("update", cast.member.username),
    ]
    assert [(entry["kind"], entry["after"]["Title"]) for entry in older["items"]] == [("bulk", "0")]
    cast.owner.patch(notes.url, {"member_access": "none"})
    assert cast.member.get(url).status_code == 403


def test_the_history_of_a_large_record_comes_in_shorter_pages(cast, notes, monkeypatch):
    monkeypatch.setattr("chatrooms.tables.sql.READ_MB", 1)
    notes.add({"Title": "x" * 300_000})
    for amount in (1, 2, 3):
        notes.patch(1, {"Amount": amount})
    first = cast.owner.get(f"{notes.url}/records/1/history").json()
    rest = cast.owner.get(f"{notes.url}/records/1/history", {"cursor": first["next_cursor"]}).json()
    amounts = [[entry["after"]["Amount"] for entry in page["items"]] for page in (first, rest)]
    assert (amounts, rest["next_cursor"]) == ([["3.00", "2.00"], ["1.00", None]], None)
