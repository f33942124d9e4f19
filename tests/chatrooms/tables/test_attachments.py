from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from chatrooms.tables.attachments import purge_unused
from chatrooms.tables.models import Attachment
from tests.support.tables import column, ok, refused


def upload(cast, person, name="報告.html", content=b"<script>1</script>"):
    return person.upload(f"{cast.url}/attachments", {"file": SimpleUploadedFile(name, content)})


@pytest.fixture
def filed(cast, sheet):
    table = sheet("T", column("Files", "attachment"), member_access="write")
    file = ok(upload(cast, cast.owner), 201)
    (record,) = table.add({"Files": [file["id"]]})
    return table, f"{table.url}/records/{record}", file


def test_a_reader_downloads_a_file_and_it_is_never_shown_in_place(cast, filed):
    table, url, file = filed
    assert table.values("Files") == [[{"id": file["id"], "name": "報告.html", "size": 18, "content_type": "text/html"}]]
    response = cast.member.get(f"{url}/attachments/{file['id']}")
    assert response.getvalue() == b"<script>1</script>"
    assert response["Content-Disposition"].startswith("attachment")


def test_a_download_takes_reading_a_record_that_holds_the_file(cast, filed):
    table, url, file = filed
    (other,) = table.add({})
    ok(cast.member.get(f"{table.url}/records/{other}/attachments/{file['id']}"), 404)
    ok(cast.owner.patch(table.url, {"member_access": "none"}))
    ok(cast.member.get(f"{url}/attachments/{file['id']}"), 403)


def test_a_file_that_is_already_there_can_be_kept_but_not_taken(cast, sheet, filed):
    _, url, file = filed
    mine = ok(upload(cast, cast.member, "b.txt"), 201)
    kept = ok(cast.member.patch(url, {"values": {"Files": [{**file, "name": "forged"}, mine["id"]]}}))
    assert kept["values"]["Files"] == [file, mine]
    refused(sheet("Mine", column("F", "attachment"), by=cast.member).write({"F": [file]}), 422, "invalid_value")


def test_a_missing_or_oversized_file_is_refused(cast, monkeypatch):
    monkeypatch.setattr("chatrooms.tables.attachments.MAX_FILE_MB", 1)
    refused(upload(cast, cast.owner, content=bytes(2**20 + 1)), 413, "too_large")
    refused(cast.owner.upload(f"{cast.url}/attachments", {}), 422, "invalid_request")


def test_uploads_that_nothing_uses_are_limited(cast, filed, monkeypatch):
    monkeypatch.setattr("chatrooms.tables.attachments.MAX_UNUSED_FILES", 2)
    monkeypatch.setattr("chatrooms.tables.attachments.MAX_UNUSED_MB", 1)
    first = ok(upload(cast, cast.owner, content=bytes(2**19)), 201)
    refused(upload(cast, cast.owner, content=bytes(2**19 + 1)), 429, "too_many_at_once")
    ok(upload(cast, cast.owner), 201)
    refused(upload(cast, cast.owner), 429, "too_many_at_once")
    ok(upload(cast, cast.member), 201)
    filed[0].add({"Files": [first["id"]]})
    ok(upload(cast, cast.owner), 201)


def test_only_old_uploads_that_nothing_ever_named_are_purged(cast, filed):
    table, url, removed = filed
    ok(cast.owner.patch(url, {"values": {"Files": []}}))
    held, forgotten = (ok(upload(cast, cast.owner), 201) for _ in range(2))
    ok(cast.owner.put(f"{table.url}/approval", {"approver_ids": [cast.member.id]}))
    ok(table.write({"Files": [held["id"]]}), 202)
    files = Attachment.objects.filter(chatroom=cast.room)
    files.update(created_at=timezone.now() - timedelta(days=8))
    recent, path = ok(upload(cast, cast.owner), 201), files.get(id=forgotten["id"]).path

    purge_unused()

    assert {str(file.id) for file in files.all()} == {removed["id"], held["id"], recent["id"]}
    assert not default_storage.exists(path)
