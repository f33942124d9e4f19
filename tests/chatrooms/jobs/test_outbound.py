"""Every request here goes to a server that the test itself started."""

import asyncio
import gzip
import socket
import threading

import pytest

from chatrooms.jobs.http.client import OutboundError, RefusedAddress, fetch
from tests.support.loopback import Receiver


def request(method, url, **options):
    return asyncio.run(fetch(method, url, **options))


@pytest.fixture
def elsewhere():
    with Receiver() as server:
        yield server


def test_a_request_arrives_as_given(receiver):
    answer = request("POST", f"{receiver.url}/in?a=1", headers={"X-Name": "王"}, content=b"body")
    [sent] = receiver.received
    assert (answer.status, answer.body) == (200, b'{"ok": true}')
    assert (sent.method, sent.path, sent.body) == ("POST", "/in?a=1", b"body")
    assert sent.headers["x-name"].encode("latin-1").decode() == "王"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_unless_listed(receiver, settings, host):
    settings.COMPOSER_ALLOWED_CALLBACK_HOSTS = []
    with pytest.raises(RefusedAddress, match="COMPOSER_ALLOWED_CALLBACK_HOSTS"):
        request("GET", f"http://{host}:{receiver.server_port}/")
    assert receiver.received == []


def test_a_redirect_to_an_unlisted_address_is_refused(receiver, elsewhere, settings):
    settings.COMPOSER_ALLOWED_CALLBACK_HOSTS = [f"127.0.0.1:{receiver.server_port}"]
    receiver.answers.append((307, b"", {"Location": elsewhere.url}))
    with pytest.raises(RefusedAddress):
        request("POST", receiver.url, content=b"x")
    assert (len(receiver.received), elsewhere.received) == (1, [])


def test_a_redirect_to_another_origin_leaves_the_credentials_behind(receiver, elsewhere):
    receiver.answers.append((308, b"", {"Location": elsewhere.url}))
    url = receiver.url.replace("//", "//ann:secret@")
    request("POST", url, headers={"X-Key": "k", "webhook-id": "1"}, content=b"x")
    [first], [second] = receiver.received, elsewhere.received
    assert first.headers["authorization"] == "Basic YW5uOnNlY3JldA=="
    assert {"authorization", "x-key"}.isdisjoint(second.headers)
    assert (second.headers["webhook-id"], second.body) == ("1", b"x")


def test_a_post_is_never_turned_into_a_get(receiver):
    receiver.answers.append((302, b"", {"Location": "/sign-in"}))
    assert request("POST", receiver.url, content=b"x").status == 302
    assert len(receiver.received) == 1


def test_redirects_end(receiver):
    receiver.answers.extend([(302, b"", {"Location": "/again"})] * 10)
    with pytest.raises(OutboundError, match="redirects"):
        request("GET", receiver.url)
    assert len(receiver.received) == 4


def test_cookies_are_not_carried_from_one_request_to_the_next(receiver):
    receiver.answers.append((200, b"", {"Set-Cookie": "session=1"}))

    async def twice():
        await fetch("GET", receiver.url)
        await fetch("GET", receiver.url)

    asyncio.run(twice())
    assert "cookie" not in receiver.received[1].headers


def test_the_deadline_covers_an_answer_that_drips(receiver):
    def drip(_, exchange):
        exchange.start_chunks({})
        while receiver.pause(0.05):
            exchange.send_chunk(b".")

    receiver.answers.append(drip)
    with pytest.raises(OutboundError, match=r"within 0\.3 seconds"):
        request("GET", receiver.url, timeout=0.3)


def test_the_size_cap_counts_decompressed_bytes(receiver):
    answer = (200, gzip.compress(bytes(5_000_000)), {"Content-Encoding": "gzip"})
    receiver.answers.extend([answer, answer])
    with pytest.raises(OutboundError, match="larger than 1,000,000"):
        request("GET", receiver.url)
    assert request("GET", receiver.url, max_bytes=10, truncate=True).body == bytes(10)


def test_a_bad_header_is_refused_without_being_quoted(receiver):
    with pytest.raises(OutboundError) as failure:
        request("GET", receiver.url, headers={"X-Key": "secret\r\nX-Other: 1"})
    assert "secret" not in str(failure.value)
    assert receiver.received == []


@pytest.mark.parametrize("url", ["", "not a url", "http://", "mailto:ann"])
def test_only_http_urls_are_taken(url):
    with pytest.raises(RefusedAddress, match="http or https"):
        request("GET", url)


def test_a_name_whose_lookup_hangs_does_not_hold_up_other_hosts(receiver, monkeypatch):
    given_up, look_up = threading.Event(), socket.getaddrinfo

    def hang_on_one_name(host, *arguments, **options):
        if host != "slow.invalid":
            return look_up(host, *arguments, **options)
        given_up.wait()
        raise socket.gaierror

    async def requests():
        stuck = asyncio.gather(*(fetch("GET", "http://slow.invalid") for _ in range(40)), return_exceptions=True)
        await asyncio.sleep(0.1)
        try:
            assert (await fetch("GET", receiver.url, timeout=5)).status == 200
        finally:
            given_up.set()
        return {str(error) for error in await stuck}

    monkeypatch.setattr(socket, "getaddrinfo", hang_on_one_name)
    assert asyncio.run(requests()) == {"The host name could not be resolved."}
