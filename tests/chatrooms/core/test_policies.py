"""What DRF's parsers, renderer and throttle must keep to."""

import pytest

from chatrooms.core.fairness import request_rate
from chatrooms.core.web.rest import ROOM


@pytest.mark.parametrize("content_type", ["", "text/plain", "application/x-www-form-urlencoded", "multipart/form-data"])
def test_a_body_is_json_whatever_its_headers_say(cast, server, content_type):
    headers = {"Content-Type": content_type, "Accept": "text/html", "Idempotency-Key": "one"}
    response = cast.owner.http(server).post("/private/chatrooms", content=b'{"name": "Plain"}', headers=headers)
    assert (response.headers["Content-Type"], response.json()["name"]) == ("application/json", "Plain")


def test_a_chunked_body_is_read(cast, server):
    response = cast.owner.http(server).post("/private/chatrooms", content=iter([b'{"name": ', b'"In parts"}']))
    assert response.json()["name"] == "In parts"


@pytest.mark.parametrize(
    ("content_type", "cause"), [("text/csv", "`file`"), ("multipart/form-data", "Invalid boundary")]
)
def test_an_upload_that_is_no_form_is_told_why(cast, server, content_type, cause):
    path = "/" + ROOM.replace("<uuid:chatroom_id>", str(cast.room.id)) + "/attachments"
    response = cast.owner.http(server).post(path, content=b"a,b", headers={"Content-Type": content_type})
    assert response.status_code == 422
    assert cause in response.json()["detail"]["message"]


def test_a_refused_request_counts_toward_the_rate(cast, settings, monkeypatch):
    monkeypatch.setattr(request_rate, "_window_ends", 0)
    settings.COMPOSER_REQUESTS_PER_MINUTE = 1
    assert [cast.member.get("/metrics").status_code for _ in range(2)] == [403, 429]
