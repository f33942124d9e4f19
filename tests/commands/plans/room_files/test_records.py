"""A room file with its records and attachments."""

import io
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from commands.plans.room_files import limits
from tests.commands.plans.room_files.rooms import SECRETS, another_room, export, furnish, send, sheet_in
from tests.support.cast import Cast
from tests.support.tables import ok, refused


@pytest.fixture(scope="module")
def source():
    cast = Cast()
    furnish(cast)
    teams, people = sheet_in(cast, "Teams"), sheet_in(cast, "人員")
    first, gone, kept, last = teams.add({}, {}, {}, {})
    for record_id in (gone, last):
        assert cast.owner.delete(f"{teams.url}/records/{record_id}").status_code < 300
    photo = ok(
        cast.owner.upload(f"{cast.url}/attachments", {"file": SimpleUploadedFile("相片.png", b"\x89 bytes")}), 201
    )
    (boss,) = people.add({"Name": "a\tb\n\\N 王", "Team": kept, "Files": [photo["id"]], "At": "2026-03-01T00:30:00.5"})
    people.add({"Boss": boss, "Team": first, "Sizes": ["S", "M"], "Who": None})
    ok(cast.owner.patch(f"{teams.url}/records/{kept}", {"values": {"Lead": boss}}))
    sheet_in(cast, "Items").generate(3, Qty="9007199254740992 + n", Price="n / 4.0")
    return cast


@pytest.fixture(scope="module")
def archive(source):
    return export(source, records=True)


@pytest.fixture
def target(source):
    return another_room(source)


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def packed(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_records_links_and_attachments_arrive_as_they_were(source, archive, target):
    ok(send(target, archive, secrets=SECRETS, preview=True))
    ok(send(target, archive, secrets=SECRETS))
    assert members(export(target, records=True)) | {"room.json": b""} == members(archive) | {"room.json": b""}
    assert sheet_in(target, "Items").rows() == sheet_in(source, "Items").rows()
    people = sheet_in(target, "人員")
    (photo,) = people.values("Files")[0]
    assert target.owner.get(f"{people.url}/records/1/attachments/{photo['id']}").getvalue() == b"\x89 bytes"
    assert photo["name"] == "相片.png"


def test_autonumbers_and_ids_go_on_from_where_they_were(archive, target):
    ok(send(target, archive, secrets=SECRETS))
    teams = sheet_in(target, "Teams")
    assert teams.add({}) == [4]
    assert teams.values("No") == ["T-1", "T-3", "T-5"]


def test_the_records_are_one_run_that_can_be_undone(archive, target):
    ok(send(target, archive, secrets=SECRETS))
    (run,) = ok(target.owner.get(f"{target.url}/runs"))["items"]
    items = sheet_in(target, "Items")
    (trigger,) = ok(target.owner.get(f"{items.url}/triggers"))["items"]
    for rule in ("approval", f"triggers/{trigger['id']}"):
        ok(target.owner.delete(f"{items.url}/{rule}"), 204)
    assert len(ok(target.owner.post(f"{target.url}/runs/{run['id']}/undo"))["effects"]) == 7
    assert sheet_in(target, "Teams").rows() == []


def test_a_table_that_has_records_keeps_them(archive, target):
    ok(send(target, archive, secrets=SECRETS))
    assert {each["action"] for each in ok(send(target, archive))["records"]} == {"skip"}
    assert len(sheet_in(target, "Teams").rows()) == 2


def test_records_cannot_pass_a_rule_that_the_room_already_has(archive, target):
    ok(send(target, archive, secrets=SECRETS, records=False))
    refused(send(target, archive), 409, "cannot_load_records")
    assert sheet_in(target, "Items").rows() == []
    assert default_storage.listdir(str(target.room.id))[1] == []


def test_links_never_point_at_other_records_of_the_same_id(archive, target):
    ok(send(target, archive, secrets=SECRETS, records=False))
    teams = sheet_in(target, "Teams")
    sheet_in(target, "Items").add({})
    (own,) = teams.add({})
    assert "人員.Team" in refused(send(target, archive), 409, "cannot_load_records")["message"]
    target.owner.delete(f"{teams.url}/records/{own}")
    ok(send(target, archive))
    numbers = {team["id"]: team["values"]["No"] for team in ok(teams.list())["items"]}
    people = ok(sheet_in(target, "人員").list())["items"]
    assert [numbers[person["values"]["Team"]] for person in people] == ["T-3", "T-1"]


def test_an_archive_packed_again_inside_a_folder_is_read(archive, target):
    ok(send(target, packed({f"Shop/{name}": data for name, data in members(archive).items()}), secrets=SECRETS))
    assert len(sheet_in(target, "Teams").rows()) == 2


def test_blank_lines_among_records_are_passed_over_but_not_without_end(source, archive, target):
    lines = members(archive)["records/1.jsonl"]
    endless = packed(members(archive) | {"records/1.jsonl": b"\n" * 10**6 + lines})
    refused(send(target, endless, secrets=SECRETS), 422, "unreadable_file")
    ok(
        send(
            target, packed(members(archive) | {"records/1.jsonl": lines.replace(b"\n", b"\r\n \r\n")}), secrets=SECRETS
        )
    )
    assert members(export(target, records=True))["records/1.jsonl"] == lines


def test_too_many_records_are_refused_before_any_is_packed(source, monkeypatch):
    monkeypatch.setattr(limits, "RECORDS", 2)
    # Packing even one would be refused in other words.
    monkeypatch.setattr(limits, "RECORD_MB", 0)
    refusal = refused(source.owner.get(f"{source.url}/export", {"records": True}), 413, "too_large")
    assert "at most 2 records" in refusal["message"]


def test_more_records_than_an_archive_states_are_refused_before_any_is_read(source, target):
    archive = members(export(source, records=True))
    longer = packed(archive | {"records/1.jsonl": b"unreadable\n" + archive["records/1.jsonl"]})
    assert "records/1.jsonl:1" not in refused(send(target, longer, secrets=SECRETS), 422, "unreadable_file")["message"]


def test_a_record_too_long_to_import_is_not_exported(source, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_MB", 0)
    refusal = refused(source.owner.get(f"{source.url}/export", {"records": True}), 413, "too_large")
    assert refusal["message"].startswith("A record of ")


@pytest.mark.parametrize(
    ("lines", "words"),
    [(b"", "do not match"), (b'[1,null,"many",null,null]\n', "records/1.jsonl:1: Qty"), (b"[1,\n", "JSON")],
)
def test_damaged_records_are_refused_and_nothing_arrives(archive, target, lines, words):
    damaged = packed(members(archive) | {"records/1.jsonl": lines})
    assert words in refused(send(target, damaged, secrets=SECRETS), 422, "unreadable_file")["message"]
    assert ok(target.owner.get(f"{target.url}/tables"))["items"] == []
