"""A schedule cannot give a file, and never pretends to."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.commands.automation.shop import ok

HTMX = {"HX-Request": "true"}
FILE = {"name": "scan", "type": "attachment"}
OPTIONAL = {**FILE, "required": False}
NOTE = {"name": "note", "type": "text", "required": False}
TIMING = {"rhythm": "custom", "weekday": "1", "day": "1", "cron": "0 0 29 2 *"}


def form_of(shop, *inputs):
    command = shop.command("File it", inputs, [{"kind": "insert", "table": "Log", "values": {}}])
    return command, f"/rooms/{shop.cast.room.id}/commands/{command['id']}/schedules/new"


def schedules(shop):
    return ok(shop.cast.owner.get(f"{shop.url}/schedules"))["items"]


@pytest.mark.parametrize("needed", [FILE, {"name": "rows", "type": "list", "fields": [NOTE, FILE]}])
def test_a_command_that_needs_a_file_is_refused_by_name(cast, shop, signed_in, needed):
    browser, (_command, url) = signed_in(cast.owner), form_of(shop, needed)
    for answer in (browser.get(url, headers=HTMX), browser.post(url, TIMING, headers=HTMX)):
        assert "cannot fill in Scan" in ok(answer, 422)["message"]
    assert schedules(shop) == []


def test_an_optional_file_is_not_asked_for_and_the_form_says_so(cast, shop, signed_in):
    rows = {"name": "rows", "type": "list", "required": False, "fields": [NOTE, {**OPTIONAL, "name": "photo"}]}
    browser, (_command, url) = signed_in(cast.owner), form_of(shop, NOTE, OPTIONAL, rows)
    form = browser.get(url, headers=HTMX).text
    assert 'type="file"' not in form and "its runs leave Scan, Photo empty" in form
    with_a_file = {**TIMING, "inputs.scan": SimpleUploadedFile("a.txt", b"a")}
    assert "cannot fill in Scan" in ok(browser.post(url, with_a_file, headers=HTMX), 422)["message"]
    ok(browser.post(url, {**TIMING, "inputs.note": "daily"}, headers=HTMX), 204)
    assert [list(each["inputs"]) for each in schedules(shop)] == [["note"]]


def test_rest_refuses_a_file_too(cast, shop):
    command, _url = form_of(shop, OPTIONAL)
    file = ok(cast.owner.upload(f"{shop.url}/attachments", {"file": SimpleUploadedFile("a.txt", b"a")}))
    for value in ([{"id": file["id"]}], [file["id"]], f"'{file['id']}'"):
        spec = {"command_id": command["id"], "inputs": {"scan": value}, "cron": TIMING["cron"]}
        assert ok(cast.owner.post(f"{shop.url}/schedules", spec), 422)["detail"]["errors"][0]["path"] == "inputs.scan"
