import pytest

from chatrooms.core.errors import Refusal
from chatrooms.tables.writes.edits.bulk import write_rows
from chatrooms.tables.writes.models import Change
from tests.support.tables import Sheet, column


def write(sheet, names, rows, key=None, **options):
    column_ids = [sheet.column_ids[name] for name in names]
    return write_rows(sheet.cast.owner.access, sheet.id, column_ids, rows, key=sheet.column_ids.get(key), **options)


def test_a_key_updates_its_matches_and_inserts_the_rest(cast, notes):
    notes.bulk([{"Title": "a", "Amount": 1}, {"Title": "b", "Amount": 2}])
    before = notes.records()
    staged = write(notes, ["Title", "Amount"], [("c", 3), ("a", 9), ("b", 2), (None, 4)], key="Title")
    assert (staged.inserted, staged.updated) == (2, 1)
    assert notes.values("Amount") == ["9.00", "2.00", "3.00", "4.00"]
    assert notes.values("No") == ["N-1", "N-2", "N-3", "N-4"]
    assert cast.owner.post(f"{cast.url}/runs/{staged.run_id}/undo").status_code == 200
    assert notes.records() == before


def test_an_autonumber_can_be_the_key(notes):
    notes.add({"Title": "a"})
    write(notes, ["No", "Title"], [("N-1", "b"), ("N-77", "c")], key="No")
    assert (notes.values("Title"), notes.values("No")) == (["b", "c"], ["N-1", "N-2"])


def test_a_large_insert_is_one_log_entry_that_still_shows_what_was_inserted(cast, notes):
    staged = write(notes, ["Title"], ((str(n),) for n in range(1, 2501)))
    assert Change.objects.filter(table_id=notes.id).count() == 1
    notes.patch(1200, {"Title": "edited"})
    notes.delete(1201)
    url, titles, cursor = f"{cast.url}/runs/{staged.run_id}", [], "0"
    while cursor:
        page = cast.owner.get(f"{url}/effects", {"cursor": cursor, "limit": 700}).json()
        titles += [effect["after"]["Title"] for effect in page["items"]]
        cursor = page["next_cursor"]
    assert titles == [str(n) for n in range(1, 2501)]
    assert cast.owner.get(url).json()["effect_count"] == 2500


@pytest.mark.parametrize(
    ("rows", "key", "code"),
    [
        ([("x", "p", 1), ("taken", "q", 1)], None, "constraint_violation"),
        ([("x", "p", 1), ("y", None, 1)], None, "constraint_violation"),
        ([("x", "p", 1), ("y", "q", 99)], None, "constraint_violation"),
        ([("x", "p", 2), ("y", "p", 2)], None, "constraint_violation"),
        ([("taken", "p", 1), ("taken", "q", 1)], "Code", "constraint_violation"),
        ([("x", "p", 1), ("y", "twin", 1)], "Name", "ambiguous_row"),
    ],
)
def test_a_refusal_names_the_row(cast, rows, key, code):
    columns = [column("Code", unique=True), column("Name", required=True), column("Parent", "link", table="T")]
    sheet = Sheet(cast, "T", columns, unique_together=[["Name", "Parent"]])
    sheet.bulk([{"Code": "taken", "Name": "twin"}, {"Name": "twin"}])
    with pytest.raises(Refusal) as caught:
        write(sheet, ["Code", "Name", "Parent"], rows, key=key)
    assert (caught.value.code, caught.value.extra["row"], len(sheet.records())) == (code, 2, 2)


def test_a_dry_run_counts_and_writes_nothing(notes):
    assert write(notes, ["Title"], [(str(n),) for n in range(150)], dry_run=True).inserted == 150
    assert notes.write({}).json() == {"id": 1, "version": 1, "values": {"Title": None, "Amount": None, "No": "N-1"}}


def test_a_gated_write_waits_as_a_whole_and_is_written_on_approval(cast, notes):
    notes.gate(approver_ids=[cast.member.id], when="$row.Amount > 149")
    staged = write(notes, ["Amount"], [(n,) for n in range(1, 151)])
    assert (staged.status, notes.records()) == ("pending_approval", {})
    assert cast.member.post(f"{cast.url}/runs/{staged.run_id}/approve").json()["effect_count"] == 150
    assert notes.values("Amount", limit=150) == [f"{n}.00" for n in range(1, 151)]
