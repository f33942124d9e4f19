import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from chatrooms.tables.models import Attachment, Table
from chatrooms.tables.schema.snapshot import physical_name
from chatrooms.tables.sql import execute, fetch_column
from tests.chatrooms.tables.writes.feed.following import Lane
from tests.support.lifetimes import age, sweep
from tests.support.tables import column, ok, refused


@pytest.fixture
def filed(sheet):
    return lambda name: sheet(name, column("Files", "attachment"), column("More", "attachment"))


def delete_long_ago(cast, table, days=91):
    ok(cast.owner.delete(table.url), 204)
    age(Table.objects.filter(id=table.id), "deleted_at", days)


def relation_of(table):
    return fetch_column("SELECT oid::regclass::text FROM pg_class WHERE relname = %s", [physical_name(table.id)])


def test_a_table_is_erased_with_the_files_that_nothing_else_holds(cast, filed):
    names = ("own", "in a deleted column", "shared", "restorable", "to undo", "posted", "awaited")
    upload = f"{cast.url}/attachments"
    ids = {name: ok(cast.owner.upload(upload, {"file": SimpleUploadedFile(name, b"x")}), 201)["id"] for name in names}
    old, younger, live = filed("Old"), filed("Younger"), filed("Live")
    old.add({"Files": [ids[name] for name in names if name != names[1]], "More": [ids[names[1]]]}, {})
    ok(cast.owner.delete(old.column_url("More")), 204)
    younger.add({"Files": [ids["restorable"]]})
    live.add({"Files": [ids["shared"]]}, {"Files": [ids["to undo"]]})
    live.delete(2)
    ok(cast.owner.post(f"{cast.url}/messages", {"text": "See", "file_ids": [ids["posted"]]}), 201)
    live.gate(approver_ids=[cast.member.id], on=["insert"])
    ok(live.write({"Files": [ids["awaited"]]}), 202)
    delete_long_ago(cast, old)
    delete_long_ago(cast, younger, 89)
    files = Attachment.objects.filter(chatroom=cast.room)
    age(files, "created_at", 91)
    paths, history = dict(files.values_list("name", "path")), ok(cast.owner.get(f"{cast.url}/plans"))["items"]
    sweep()
    assert {name for name, path in paths.items() if not default_storage.exists(path)} == set(names[:2])
    assert (relation_of(old), files.count()) == ([], 5)
    assert [each["name"] for each in ok(cast.owner.get(f"{cast.url}/tables/deleted"))["items"]] == ["Younger"]
    assert "too long ago" in refused(cast.owner.post(f"{old.url}/restore"), 404, "not_found")["message"]
    assert ok(cast.owner.get(f"{cast.url}/plans"))["items"] == history != []
    ok(cast.owner.post(f"{younger.url}/restore"))
    assert younger.values("Files")[0][0]["name"] == "restorable"


def test_a_table_stays_while_it_can_be_undone_or_a_run_waits_on_it(cast, filed, settings):
    table = filed("Asked")
    table.gate(approver_ids=[cast.member.id], on=["insert"])
    waiting = ok(table.write({}), 202)["run_id"]
    delete_long_ago(cast, table)
    sweep()
    assert relation_of(table)
    ok(cast.member.post(f"{cast.url}/runs/{waiting}/reject", {}))
    settings.COMPOSER_UNDO_DAYS = 92
    sweep()
    assert relation_of(table)
    settings.COMPOSER_UNDO_DAYS = 30
    sweep()
    assert not relation_of(table)


def test_a_table_that_a_backup_is_reading_goes_later_and_holds_up_no_other(cast, sheet):
    first = sheet("First", column("Name"))
    second = sheet("Second", column("First", "link", table="First"))
    delete_long_ago(cast, second, 0)
    delete_long_ago(cast, first)
    (relation,) = relation_of(second)
    with Lane() as backup:
        backup.begin()
        backup.do(lambda: execute(f"LOCK {relation} IN ACCESS SHARE MODE"))
        age(Table.objects.filter(id=second.id), "deleted_at", 91)
        sweep()
        assert (relation_of(first), relation_of(second)) == ([], [relation])
    sweep()
    assert not relation_of(second)
