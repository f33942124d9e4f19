import json
import socket
import subprocess
from http.client import HTTPResponse

import httpx
import pytest

from tests.support.program import PROGRAM, clean_environment


def test_a_body_past_the_limit_is_refused_before_it_is_sent(server):
    head = "POST /public/auth/token HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=3) as connection:
        connection.sendall(head.encode())
        answer = connection.recv(1000)
    assert answer.startswith(b"HTTP/1.1 413") and b"too_large" in answer


@pytest.mark.parametrize("sender", ["Accept: text/html", "HX-Request: true"])
def test_a_page_is_told_of_that_limit_in_its_language(server, sender):
    head = f"POST /sign-in HTTP/1.1\r\nHost: localhost\r\n{sender}\r\nAccept-Language: zh-TW\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=3) as connection:
        connection.sendall(f"{head}Content-Length: 999999999\r\n\r\n".encode())
        answer = HTTPResponse(connection)
        answer.begin()
        text = json.load(answer)["message"] if answer.getheader("X-Refusal") else answer.read().decode()
    assert answer.status == 413 and "最多 16 MB" in text


def test_a_chunked_body_past_the_limit_is_refused(cast, server):
    response = cast.owner.http(server).post("/private/chatrooms", content=(b" " * 2**20 for _ in range(17)))
    assert (response.status_code, response.json()["detail"]["error"]) == (413, "too_large")


def test_a_body_kept_on_disk_arrives_whole(cast, server):
    response = cast.owner.http(server).post("/private/chatrooms", content=b" " * 3_000_000 + b'{"name": "Last"}')
    assert response.json()["name"] == "Last"


def test_an_unknown_route_and_method_have_the_usual_error_body(cast, server):
    client = cast.owner.http(server)
    assert client.get("/private/nothing").json()["detail"]["error"] == "not_found"
    assert client.put("/private/chatrooms").json()["detail"]["error"] == "method_not_allowed"


def test_a_request_keeps_its_id(server):
    response = httpx.get(f"{server.url}/private/me", headers={"X-Request-ID": "abc-1"}, trust_env=False)
    assert response.headers["X-Request-ID"] == "abc-1"


def test_djangos_deployment_check_is_clean_behind_tls(tmp_path):
    environment = clean_environment(COMPOSER_PUBLIC_URL="https://composer.example", COMPOSER_DATA_DIR=str(tmp_path))
    result = subprocess.run([*PROGRAM, "check", "--deploy"], env=environment, capture_output=True, text=True)
    assert result.stdout.startswith("System check identified no issues (2 silenced)"), result.stderr


def test_hsts_covers_this_host_only(tmp_path):
    environment = clean_environment(COMPOSER_PUBLIC_URL="https://composer.example", COMPOSER_DATA_DIR=str(tmp_path))
    script = (
        "from django.test import Client;"
        "print(Client().get('/favicon.ico', secure=True, HTTP_HOST='composer.example')['Strict-Transport-Security'])"
    )
    result = subprocess.run([*PROGRAM, "shell", "-v0", "-c", script], env=environment, capture_output=True, text=True)
    assert result.stdout == "max-age=31536000\n", result.stderr
