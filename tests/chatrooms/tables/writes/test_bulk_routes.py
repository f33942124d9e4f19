from random import Random

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.bulk import change, delete, update, upsert
from tests.support.tables import Sheet, column, ok, refused


def item(sku, name, stock):
    return {"SKU": sku, "Name": name, "Stock": stock}


START = {1: item("A", "Tea", 1), 2: item("B", "Jam", 2), 3: item("C", "Jam", 3)}


@pytest.fixture
def items(cast):
    columns = [column("SKU", unique=True), column("Name", required=True), column("Stock", "integer", default=7)]
    sheet = Sheet(cast, "Items", columns, member_access="write")
    sheet.add(*START.values())
    return sheet


def test_each_update_changes_only_the_columns_that_it_names(items):
    done = ok(update(items, change(3, Stock=None), change(1, Name="Chai"), change(2, Name="Jam")))
    assert items.records() == START | {1: item("A", "Chai", 1), 3: item("C", "Jam", None)}
    assert (done["ids"], done["inserted"], done["updated"]) == ([3, 1, 2], 0, 2)
    assert [(each["id"], each["version"]) for each in done["items"]] == [(1, 2), (2, 1), (3, 2)]


def test_an_upsert_keeps_what_a_record_has_and_gives_a_new_one_defaults(items):
    done = ok(upsert(items, "SKU", {"SKU": "D", "Name": "Oil"}, {"SKU": "B", "Stock": 9}, item("E", "Rye", None)))
    assert (done["ids"], done["inserted"], done["updated"]) == ([4, 2, 5], 2, 1)
    assert items.records() == START | {2: item("B", "Jam", 9), 4: item("D", "Oil", 7), 5: item("E", "Rye", None)}
    assert ok(upsert(items, ["Name", "Stock"], item("Z", "Jam", 3)))["ids"] == [3]


def test_random_requests_end_as_their_items_would_one_by_one(items):
    dice, expected = Random(23), {row["SKU"]: dict(row) for row in START.values()}
    for _round in range(15):
        rows = []
        for sku in dice.sample("ABCDEFGH", dice.randint(1, 5)):
            row = {"SKU": sku} | ({"Stock": dice.choice([None, 0, 5])} if dice.random() < 0.5 else {})
            rows.append(row | ({"Name": dice.choice("xyz")} if sku not in expected or dice.random() < 0.5 else {}))
            expected[sku] = expected.get(sku, {"Stock": 7}) | rows[-1]
        ids = ok(upsert(items, "SKU", *rows))["ids"]
        assert [items.records()[each] for each in ids] == [expected[row["SKU"]] for row in rows]
        ok(update(items, change(ids[0], Stock=1), *(change(each, Name="w") for each in ids[1:-1])))
        expected[rows[0]["SKU"]]["Stock"] = 1
        for row in rows[1:-1]:
            expected[row["SKU"]]["Name"] = "w"
        if dice.random() < 0.5:
            assert ok(delete(items, ids[-1])) == {"deleted": 1}
            del expected[rows[-1]["SKU"]]
        assert {row["SKU"]: row for row in items.rows()} == expected


def test_a_refusal_names_its_item_and_nothing_is_written(items, cast):
    Sheet(cast, "Lines", [column("Item", "link", table="Items")]).add({"Item": 2})
    fine, new = change(1, Stock=50), item("N", "New", 1)
    broken = 409, "constraint_violation"
    refusals = [
        (update(items, fine, change(2, Stock="many")), 422, "invalid_value"),
        (update(items, fine, change(1, Stock=3)), 422, "invalid_request"),
        (update(items, fine, change(99, Stock=3)), 404, "not_found"),
        (update(items, fine | {"version": 1}, change(2) | {"version": 5}), 409, "stale_version"),
        (update(items, fine, change(2, Name=None)), *broken),
        (update(items, fine, change(2, SKU="A")), *broken),
        (upsert(items, "SKU", new, {"Name": "No key"}), 422, "invalid_value"),
        (upsert(items, "SKU", new, new), *broken),
        (upsert(items, "SKU", {"SKU": "A", "Stock": 4}, {"SKU": "M"}, new), *broken),
        (upsert(items, "Name", new, {"Name": "Jam"}), 409, "ambiguous_row"),
        (delete(items, 1, 99), 404, "not_found"),
        (delete(items, 1, 2), *broken),
    ]
    assert [refused(*each)["row"] for each in refusals] == [2] * len(refusals)
    assert items.records() == START


def test_a_key_must_be_a_column_that_is_written(items):
    ok(items.add_column("No", "autonumber"), 201)
    assert "cannot be a key" in refused(upsert(items, "No", {"Name": "x"}), 422, "invalid_request")["message"]
    assert "SKU" in str(ok(upsert(items, "SKUU", {"Name": "x"}), 422))


def test_an_empty_request_changes_nothing(items):
    nothing = {"items": [], "ids": [], "inserted": 0, "updated": 0}
    assert [ok(update(items)), ok(upsert(items, "SKU")), ok(delete(items))] == [nothing, nothing, {"deleted": 0}]
    assert ok(update(items, change(1)))["updated"] == 0


WRITES = {
    "update": lambda items, **options: update(
        items, change(1, Stock=8) | {"version": 1}, change(2, Name="x"), **options
    ),
    "upsert": lambda items, **options: upsert(items, "SKU", {"SKU": "A", "Stock": 8}, item("D", "x", 1), **options),
    "delete": lambda items, **options: delete(items, 1, 2, **options),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_it_is_one_run_that_is_made_once_and_can_be_undone(items, cast, write):
    first, again = (write(items, headers={"Idempotency-Key": "k"}) for _each in range(2))
    assert (ok(first), first["X-Run-Id"]) == (ok(again), again["X-Run-Id"])
    assert items.records() != START
    refused(update(items, change(3, Stock=0), headers={"Idempotency-Key": "k"}), 422, "idempotency_key_reused")
    ok(cast.owner.post(f"{cast.url}/runs/{first['X-Run-Id']}/undo"))
    assert items.records() == START


@pytest.mark.parametrize("name", ["update", "upsert"])
def test_an_approved_run_keeps_what_others_wrote_in_the_columns_that_it_left_out(items, cast, name):
    items.gate(approver_ids=[str(cast.owner.id)], when="$row.Name = 'x'")
    waiting = ok(WRITES[name](items, by=cast.member), 202)
    assert items.records() == START
    ok(items.patch(1, {"Name": "Chai"}))
    assert ok(cast.owner.post(f"{cast.url}/runs/{waiting['run_id']}/approve", {}))["status"] == "succeeded"
    assert items.records()[1] == item("A", "Chai", 8)


def test_files_are_written_and_kept(items, cast):
    ok(items.add_column("Files", "attachment"), 201)
    file_id = ok(cast.owner.upload(f"{cast.url}/attachments", {"file": SimpleUploadedFile("a.txt", b"a")}), 201)["id"]
    ok(update(items, change(1, Files=[file_id]), change(2, Stock=5)))
    ok(upsert(items, "SKU", {"SKU": "A", "Stock": 5}, {"SKU": "B", "Files": [file_id]}))
    assert [files and files[0]["name"] for files in items.values("Files")] == ["a.txt", "a.txt", None]
