from datetime import timedelta

import pytest
from django.utils import timezone

from chatrooms.tables.writes.log.pruning import prune
from chatrooms.tables.writes.models import Change, Run
from tests.support.tables import column
from tests.support.writing import Script, at_once, error_of, run_url


def undo(cast, run_id, by=None):
    return (by or cast.owner).post(f"{cast.url}/runs/{run_id}/undo")


def conflicts(response):
    assert error_of(response) == (409, "undo_conflict")
    return [(row["table"], row["record_id"], row["reason"]) for row in response.json()["detail"]["rows"]]


def test_undo_puts_everything_back_and_can_itself_be_undone(cast, shop):
    before, run_id, after = shop.state(), shop.order(cast.owner, S1=1, S2=2).run_id, shop.state()
    undone = undo(cast, run_id).json()
    assert shop.state() == before
    assert sorted(effect["op"] for effect in undone["effects"]) == ["delete"] * 3 + ["update"] * 2
    assert cast.owner.get(f"{cast.url}/runs/{run_id}").json()["undone_by"] == undone["run_id"]
    assert undo(cast, undone["run_id"]).status_code == 200
    assert shop.state() == after


def test_a_version_read_before_an_undo_is_stale_after_it(cast, notes):
    notes.add({"Title": "a"})
    undo(cast, notes.patch(1, {"Title": "b"})["X-Run-Id"])
    assert cast.owner.get(f"{notes.url}/records/1").json()["version"] == 3


def test_a_run_is_undone_once(cast, shop):
    run_id = shop.order(cast.owner, S1=1).run_id
    assert sorted(response.status_code for response in at_once([lambda: undo(cast, run_id)] * 4)) == [200] + [409] * 3


def test_a_changed_record_is_a_conflict_until_that_change_is_undone(cast, shop):
    run_id = shop.order(cast.owner, S1=1, S2=1).run_id
    edit = shop.products.patch(2, {"Stock": 1})
    state = shop.state()
    assert conflicts(undo(cast, run_id)) == [("Products", 2, "changed")]
    assert shop.state() == state
    undo(cast, edit["X-Run-Id"])
    assert undo(cast, run_id).status_code == 200


def test_a_record_of_a_large_insert_that_changed_is_a_conflict(cast, notes):
    run_id = notes.bulk([{}] * 300)["X-Run-Id"]
    notes.patch(200, {"Title": "mine"})
    notes.delete(300)
    assert conflicts(undo(cast, run_id)) == [("Notes", 200, "changed"), ("Notes", 300, "changed")]


def test_a_record_linked_to_since_is_a_conflict(cast, shop):
    run_id = shop.order(cast.owner, S1=1).run_id
    shop.lines.add({"Order": 1, "Product": 2})
    assert conflicts(undo(cast, run_id)) == [("Orders", 1, "linked_to")]


def test_a_link_to_a_record_deleted_since_is_a_conflict(cast, shop):
    shop.order(cast.owner, S1=1)
    run_id = shop.lines.delete(1)["X-Run-Id"]
    shop.orders.delete(1)
    assert conflicts(undo(cast, run_id)) == [("Order lines", 1, "link_deleted")]


def test_a_unique_value_taken_since_is_a_conflict(cast, notes):
    run_id = notes.delete(notes.add({"Title": "a"})[0])["X-Run-Id"]
    notes.add({"Title": "a"})
    assert "Title must be unique" in undo(cast, run_id).json()["detail"]["message"]


def test_swapped_unique_values_are_swapped_back(cast, notes):
    notes.bulk([{"Title": "a"}, {"Title": "b"}])
    steps = [("'t'", 1), ("'a'", 2), ("'b'", 1)]
    swap = Script("".join(f"UPDATE <Notes> SET <Notes.Title> = {title} WHERE id = {n};" for title, n in steps))
    assert undo(cast, swap.run(cast.owner).run_id).status_code == 200
    assert notes.values("Title") == ["a", "b"]


def test_a_column_added_since_keeps_its_value_or_takes_its_default(cast, notes):
    notes.bulk([{"Title": "a"}, {"Title": "b"}])
    edits = [notes.patch(1, {"Title": "c"}), notes.delete(2)]
    cast.owner.post(f"{notes.url}/columns", column("Qty", "integer", required=True, default=4))
    assert [undo(cast, edit["X-Run-Id"]).status_code for edit in edits] == [200, 200]
    assert (notes.values("Title"), notes.values("Qty")) == (["a", "b"], [4, 4])


def test_a_value_in_a_column_added_since_is_not_thrown_away(cast, notes):
    run_id = notes.write({})["X-Run-Id"]
    cast.owner.post(f"{notes.url}/columns", column("Remark"))
    notes.patch(1, {"Remark": "keep me"})
    assert conflicts(undo(cast, run_id)) == [("Notes", 1, "changed")]


@pytest.mark.parametrize("change", ["retype", "delete"])
def test_a_changed_schema_can_be_a_conflict(cast, notes, change):
    run_id = notes.patch(notes.add({"Title": "many"})[0], {"Title": "5"})["X-Run-Id"]
    if change == "retype":
        cast.owner.patch(f"{notes.url}/columns/{notes.column_ids['Title']}", {"type": "integer"})
    else:
        cast.owner.delete(notes.url)
    assert conflicts(undo(cast, run_id)) == []
    assert cast.owner.get(f"{cast.url}/runs/{run_id}").status_code == 200


def test_undo_takes_write_access_to_every_table(cast, shop):
    run_id = shop.order(cast.member, S1=1).run_id
    cast.owner.patch(shop.orders.url, {"member_access": "write"})
    assert [undo(cast, run_id, person).status_code for person in (cast.member, cast.outsider)] == [403, 404]


def test_undo_passes_the_gates(cast, notes):
    run_id = notes.write({"Title": "a"})["X-Run-Id"]
    notes.gate(approver_ids=[cast.member.id], on=["delete"])
    waiting = undo(cast, run_id)
    assert (waiting.status_code, notes.values("Title")) == (202, ["a"])
    assert cast.member.post(f"{cast.url}/runs/{waiting.json()['run_id']}/approve").status_code == 200
    assert notes.records() == {}


def test_old_runs_lose_their_images_and_stay_in_the_log(cast, notes):
    old = notes.write({"Title": "secret"})
    Run.objects.filter(room_id=cast.room.id).update(finished_at=timezone.now() - timedelta(days=31))
    recent = notes.write({"Title": "b"})
    assert error_of(undo(cast, old["X-Run-Id"])) == (409, "not_undoable")
    prune()
    run = cast.owner.get(run_url(cast, old)).json()
    assert (run["pruned"], run["can_undo"], run["effects"], run["inputs"]) == (True, False, [], {})
    assert Change.objects.filter(table_id=notes.id).count() == 1
    assert undo(cast, recent["X-Run-Id"]).status_code == 200


def test_an_autonumber_added_since_is_no_conflict_and_reaches_a_restored_record(cast, shop):
    first, second = shop.products.patch(1, {"Stock": 1}), shop.products.patch(1, {"Stock": 2})
    deleted = shop.products.delete(2)
    undo(cast, second["X-Run-Id"])
    shop.products.add_column("No", "autonumber", prefix="P")
    assert [undo(cast, run["X-Run-Id"]).status_code for run in (first, deleted)] == [200, 200]
    assert [(row["Stock"], row["No"]) for row in shop.products.rows()] == [(10, "P1"), (10, "P3"), (10, "P2")]
