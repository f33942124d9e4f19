"""Each stated limit of a body or a frame, just past it and far past it, on a server with capped memory and time."""

import io
import json
import re
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.bad_input.capped import CappedServer
from tests.isolation.world import SECRET, open_world
from tests.support.browser import session_client
from tests.support.composer import Socket, signature_of
from tests.support.definitions import command, given, step
from tests.support.tables import column

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap another process")

MB = 2**20
LET = step("let", "a", value="1")
ASSIGN = "{id: s%d, type: assign, parameters: {value: '%s'}}"


@dataclass
class Limit:
    most: int
    far: int
    """For most, about as much as a body can hold."""
    path: str
    body: Any
    """Makes a body with so many of the thing: JSON, the bytes of JSON, or an `Upload`."""
    said: str = ""
    """How the refusal names the limit, if not by its number."""


@dataclass
class Upload:
    name: str
    content: bytes = b""
    size: int = 0
    """The content is padded to this, in a file that takes no space. An archive is read from its end."""


def numbered(count, make):
    return [make(f"a{number}") for number in range(count)]


def nested(depth, before, inner, after):
    return before * depth + inner + after * depth


def with_raw(body, raw):
    return json.dumps(body).replace('"RAW"', raw).encode()


def expression(text):
    return command(step("let", "a", value=text))


def table(*columns):
    return {"name": "New", "columns": [*columns]}


def trigger(*actions):
    return {"name": "New", "on": "deleted", "actions": [*actions]}


def webhook(**keys):
    return {"type": "webhook", "url": "<RECEIVER>", **keys}


def schedule(inputs):
    return {"command_id": "<COMMAND>", "cron": "0 0 1 1 *", "inputs": inputs}


def tool(**keys):
    return {"name": "New", "url": "<RECEIVER>", **keys}


def workflow(value="1", name="w", more=""):
    return f"name: {name}\nsteps: [{ASSIGN % (1, value)}]\n{more}"


def chat(*workflows, **keys):
    return {"prompt": "go", "workflowYamls": [*workflows] or [workflow()], **keys}


def aliases(levels):
    """Doubles with each level."""
    return "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(levels))


def room_file(**parts):
    return Upload("room.json", json.dumps({"format": "command-composer-room", "version": 1, **parts}).encode())


def packed(name, megabytes, into=None):
    """A small archive that unpacks to so many."""
    file = io.BytesIO(into or b"")
    with ZipFile(file, "a", ZIP_DEFLATED, compresslevel=1) as written, written.open(name, "w") as part:
        for _ in range(megabytes):
            part.write(bytes(MB))
    return file.getvalue()


def archive(records=0, files=0, claimed_megabytes=0):
    file, table = io.BytesIO(), {"table": "A", "columns": [], "count": records}
    with ZipFile(file, "w") as written:
        written.writestr("room.json", room_file().content)
        written.writestr("contents.json", json.dumps({"tables": [table], "files": [""] * files}))
        written.writestr("more", "")
        written.getinfo("more").file_size = claimed_megabytes * MB
    return Upload("room.zip", file.getvalue())


def lists(depth):
    return given("a", "list", fields=[lists(depth - 1)]) if depth else given("a")


def workbook():
    book, file = Workbook(), io.BytesIO()
    book.active.append(["A"])
    book.save(file)
    return file.getvalue()


COMMANDS, RECORDS, IMPORT = "ROOM/commands", "TABLE/records", "ROOM/tables/import"
IF = '{"kind":"if","that":"true","then":['
LIMITS = {
    "bytes of JSON": Limit(16 * MB, 64 * MB, "ROOM/tags", lambda n: b" " * n),
    "levels of JSON": Limit(64, 8_000_000, "ROOM/tags", lambda n: nested(n, b"[", b"", b"]")),
    "digits in JSON": Limit(1000, 16_000_000, "ROOM/tags", lambda n: b"9" * n),
    "bytes of an upload": Limit(512 * MB, 600 * MB, IMPORT, lambda n: Upload("a.csv", size=n)),
    "columns": Limit(250, 400_000, "ROOM/tables", lambda n: table(*numbered(n, column))),
    "characters in a name": Limit(200, 16_000_000, "ROOM/tables", lambda n: table(column("a" * n))),
    "options": Limit(1000, 1_000_000, "ROOM/tables", lambda n: table(column("A", "select", options=numbered(n, str)))),
    "digits in a decimal": Limit(
        38, 16_000_000, RECORDS, lambda n: {"values": {"decimal": "9" * n}}, "36 digits before"
    ),
    "files in a cell": Limit(100, 400_000, RECORDS, lambda n: {"values": {"attachment": numbered(n, file_id)}}),
    "bytes of a file": Limit(25 * MB, 200 * MB, "ROOM/attachments", lambda n: Upload("a", size=n), "25"),
    "records": Limit(10_000, 1_000_000, f"{RECORDS}/bulk", lambda n: {"records": [{"values": {}}] * n}),
    "records to upsert": Limit(
        10_000, 1_000_000, f"{RECORDS}/bulk/upsert", lambda n: {"key": "integer", "records": [{"values": {}}] * n}
    ),
    "records to delete": Limit(10_000, 5_000_000, f"{RECORDS}/bulk/delete", lambda n: {"ids": [9] * n}),
    "steps": Limit(500, 350_000, COMMANDS, lambda n: command(*[LET] * n)),
    "levels of steps": Limit(8, 29, COMMANDS, lambda n: with_raw(command("RAW"), nested(n, IF, json.dumps(LET), "]}"))),
    "characters in a command": Limit(
        1_000_000, 15_000_000, COMMANDS, lambda n: command(*[step("let", "a", value="1".ljust(n // 400))] * 400)
    ),
    "inputs": Limit(250, 400_000, COMMANDS, lambda n: command(LET, inputs=numbered(n, given))),
    "fields": Limit(
        250, 400_000, COMMANDS, lambda n: command(LET, inputs=[given("a", "list", fields=numbered(n, given))])
    ),
    "levels of lists": Limit(3, 28, COMMANDS, lambda n: command(LET, inputs=[lists(n)])),
    "items": Limit(10_000, 1_000_000, "COMMAND/execute", lambda n: {"inputs": {"a_list": [{"a": ""}] * n}}),
    "outputs": Limit(250, 900_000, COMMANDS, lambda n: command(LET, output=dict.fromkeys(numbered(n, str), "1"))),
    "callbacks": Limit(20, 200_000, COMMANDS, lambda n: command(LET, callbacks=numbered(n, lambda a: tool(name=a)))),
    "examples": Limit(20, 900_000, COMMANDS, lambda n: command(LET, examples=[{"inputs": {}}] * n)),
    "characters in a pattern": Limit(
        500, 16_000_000, COMMANDS, lambda n: command(LET, inputs=[given("a", pattern="a" * n)])
    ),
    "characters in an expression": Limit(4000, 16_000_000, COMMANDS, lambda n: expression("1".ljust(n))),
    "operations": Limit(100, 1999, COMMANDS, lambda n: expression("1" + "+1" * n)),
    "digits in an expression": Limit(60, 4000, COMMANDS, lambda n: expression("9" * n)),
    "actions": Limit(10, 200_000, "TABLE/triggers", lambda n: trigger(*[webhook()] * n)),
    "expressions in an action": Limit(
        500,
        1_400_000,
        "TABLE/triggers",
        lambda n: trigger(webhook(body=["$row.id"] * n)),
    ),
    "headers": Limit(50, 900_000, "ROOM/api-tools", lambda n: tool(headers=dict.fromkeys(numbered(n, str), "a"))),
    "bytes of a request": Limit(64 * 1024, 16_000_000, "ROOM/api-tools", lambda n: tool(body="a" * n), "64"),
    "characters in a message": Limit(
        20_000, 16_000_000, "ROOM/commands/composer/chat", lambda n: {"client_id": "a", "message": "a" * n}
    ),
    "bytes of CSV": Limit(256 * MB, 400 * MB, IMPORT, lambda n: Upload("a.csv", b"A\n", n), "256"),
    "characters in a row": Limit(4_194_304, 100_000_000, IMPORT, lambda n: Upload("a.csv", b"A\n" + b"a" * n)),
    "rows": Limit(2_000_000, 50_000_000, IMPORT, lambda n: Upload("a.csv", b"A\n" + b"1\n" * n)),
    "columns in a file": Limit(250, 2_000_000, IMPORT, lambda n: Upload("a.csv", (b"a," * (n - 1) + b"a\n") * 20)),
    "bytes of a workbook": Limit(50 * MB, 200 * MB, IMPORT, lambda n: Upload("a.xlsx", workbook(), n), "50"),
    "megabytes unpacked": Limit(
        256, 1000, IMPORT, lambda n: Upload("a.xlsx", packed("xl/a.xml", n, workbook())), "too much"
    ),
    "bytes of a room file": Limit(16 * MB, 200 * MB, "ROOM/import", lambda n: Upload("room.json", b"{}", n), "16"),
    "tables in a room file": Limit(
        1000, 400_000, "ROOM/import", lambda n: room_file(tables=numbered(n, lambda a: {"name": a, "columns": []}))
    ),
    "commands in a room file": Limit(
        1000, 400_000, "ROOM/import", lambda n: room_file(commands=numbered(n, lambda a: {"name": a, "definition": {}}))
    ),
    "workflows in a room file": Limit(
        1000, 400_000, "ROOM/import", lambda n: room_file(workflows=numbered(n, lambda a: {"name": a, "yaml": []}))
    ),
    "megabytes of a packed room file": Limit(
        16, 1200, "ROOM/import", lambda n: Upload("room.zip", packed("room.json", n))
    ),
    "bytes of an archive": Limit(
        500 * MB, 510 * MB, "ROOM/import", lambda n: Upload("room.zip", packed("room.json", 0), n), "500"
    ),
    "megabytes of an archive, unpacked": Limit(2000, 10**6, "ROOM/import", lambda n: archive(claimed_megabytes=n)),
    "records in an archive": Limit(1_000_000, 10**15, "ROOM/import", lambda n: archive(records=n)),
    "files in an archive": Limit(10_000, 3_000_000, "ROOM/import", lambda n: archive(files=n)),
    "bytes of YAML": Limit(MB, 16_000_000, "/api/chat", lambda n: chat(workflow(more="#" * n)), "1 MB"),
    "aliases in YAML": Limit(19, 35, "/api/chat", lambda n: chat(workflow(more=aliases(n))), "1 MB"),
    "levels of YAML": Limit(40, 500_000, "/api/chat", lambda n: chat(workflow(more="a: " + nested(n, "[", "", "]")))),
    "workflows": Limit(50, 150_000, "/api/chat", lambda n: chat(*numbered(n, lambda a: workflow(name=a)))),
    "characters in a workflow's name": Limit(200, 1_000_000, "/api/chat", lambda n: chat(workflow(name="a" * n))),
    "characters in a workflow's expression": Limit(
        10_000, 1_000_000, "/api/chat", lambda n: chat(workflow("${" + "a" * n + "}"))
    ),
    "calls in a workflow's expression": Limit(
        32, 1900, "/api/chat", lambda n: chat(workflow("${" + nested(n, "not(", "a", ")") + "}"))
    ),
    "characters in a prompt": Limit(2_000_000, 16_000_000, "/api/chat", lambda n: chat(prompt="a" * n)),
    "parts": Limit(20, 4_000_000, "/api/chat", lambda n: chat(inputParts=[{}] * n)),
}


def file_id(name):
    return f"00000000-0000-0000-0000-{name:0>12}"


@pytest.fixture(scope="module")
def world(_worker):
    _worker.ensure_running()
    with open_world() as world:
        yield world


@pytest.fixture(scope="module")
def capped():
    server = CappedServer()
    yield server
    server.kill()


def send(world, server, path, body):
    ids, room = world.ids, world.cast.url
    places = {
        "ROOM": room,
        "TABLE": f"{room}/tables/{ids['table_id']}",
        "COMMAND": f"{room}/commands/{ids['command_id']}",
    }
    start, slash, rest = path.partition("/")
    path = places.get(start, start) + slash + rest.replace("<ROOM>", str(world.cast.room.id))
    with server.cap(), world.cast.owner.http(server) as http, tempfile.TemporaryFile() as file:
        if isinstance(body, Upload):
            file.seek(max(body.size - len(body.content), 0) if body.name.endswith(".zip") else 0)
            file.write(body.content)
            file.truncate(body.size or None)
            return http.post(path, files={"file": (body.name, file)})
        content = body if isinstance(body, bytes) else json.dumps(body, separators=(",", ":")).encode()
        content = content.replace(b"<RECEIVER>", world.receiver.url.encode()).replace(
            b"<COMMAND>", ids["command_id"].encode()
        )
        return http.post(
            path,
            content=content,
            headers={"Content-Type": "application/json", "Accept": "application/json, text/event-stream"},
        )


def assert_refused(response, saying=""):
    # A workflow's expressions are read as it runs, and MCP answers a failed call with 200.
    assert response.status_code in (400, 413, 422) or re.search('RUN_ERROR|"isError":true', response.text), (
        response.text[-500:]
    )
    assert len(response.content) < 500_000, "the refusal repeats what it was sent"
    assert saying in response.text.replace(",", ""), response.text[:500]


@pytest.mark.parametrize("name", LIMITS)
def test_just_past_a_limit_the_refusal_names_it(world, capped, name):
    limit = LIMITS[name]
    assert_refused(send(world, capped, limit.path, limit.body(limit.most + 1)), limit.said or str(limit.most))


@pytest.mark.parametrize("name", LIMITS)
def test_far_past_a_limit_the_refusal_is_cheap(world, capped, name):
    limit = LIMITS[name]
    assert_refused(send(world, capped, limit.path, limit.body(limit.far)))


def crowd_of_keys(count=1_500_000):
    return "{" + ",".join(f'"{number:x}":0' for number in range(count)) + "}"


def crowd_of_items(count=8_000_000):
    return json.dumps([0] * count, separators=(",", ":"))


def crowd_of_texts():
    return json.dumps(["$"] * 1_000_000)


def crowd_of_steps():
    values = dict.fromkeys(numbered(250, str), "1")
    return json.dumps([step("insert", table=SECRET, values=values)] * 499)


# Commands and inputs are written out again. orjson reserves 256 bytes an item for that, and the cap counts them.
fewer_keys, fewer_items = partial(crowd_of_keys, 500_000), partial(crowd_of_items, 1_000_000)
CROWDS = {
    "unknown keys": ("/private/chatrooms", "RAW", crowd_of_keys),
    "fractions": ("/private/chatrooms", "RAW", lambda: "[" + "0.1," * 4_000_000 + "0]"),
    "unknown columns": (RECORDS, {"values": "RAW"}, crowd_of_keys),
    "unknown inputs": ("COMMAND/execute", {"inputs": "RAW"}, fewer_keys),
    "choices": (RECORDS, {"values": {"multi_select": "RAW"}}, crowd_of_items),
    "tables of a tag": ("ROOM/tags", {"name": "New", "table_ids": "RAW"}, crowd_of_items),
    "keys of a step": (COMMANDS, command("RAW"), lambda: '{"kind":"let",' + fewer_keys()[1:]),
    "values of a step": (COMMANDS, command(step("insert", table=SECRET, values="RAW")), fewer_keys),
    "steps in a step": (COMMANDS, command(step("if", that="true", then="RAW")), fewer_items),
    "values of all steps": (COMMANDS, command(step("if", that="true", then="RAW")), crowd_of_steps),
    "order of a step": (COMMANDS, command(step("find", "a", table=SECRET, order_by="RAW")), crowd_of_texts),
    "inputs of an example": (COMMANDS, command(LET, examples=[{"inputs": "RAW"}]), fewer_keys),
    "inputs of an action": (
        "TABLE/triggers",
        trigger({"type": "invoke_command", "command_id": "<COMMAND>", "inputs": "RAW"}),
        crowd_of_keys,
    ),
    "inputs of a schedule": (
        "ROOM/schedules",
        schedule("RAW"),
        crowd_of_keys,
    ),
    "fields in a schedule": ("ROOM/schedules", schedule({"a_list": ["RAW"]}), crowd_of_keys),
    "fields in a run": ("COMMAND/execute", {"inputs": {"a_list": ["RAW"]}}, fewer_keys),
    "fields in an output": (COMMANDS, command(LET, output={"a": {"from": "[1]", "fields": "RAW"}}), fewer_keys),
    "recipients": ("TABLE/triggers", trigger({"type": "notify", "message": "a", "recipients": "RAW"}), crowd_of_texts),
    "combinations": ("ROOM/tables", {**table(column("A")), "unique_together": ["RAW"]}, crowd_of_texts),
    "a tool call": (
        "/mcp/chatroom/<ROOM>",
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": SECRET.lower(), "arguments": "RAW"}},
        crowd_of_keys,
    ),
    "workflows": ("/api/chat", chat(workflowYamls="RAW"), crowd_of_items),
    "variables": ("/api/chat", chat(metadata="RAW"), crowd_of_keys),
}


@pytest.mark.parametrize("name", CROWDS)
def test_millions_of_mistakes_get_a_short_answer(world, capped, name):
    path, body, crowd = CROWDS[name]
    assert_refused(send(world, capped, path, with_raw(body, crowd())))


@pytest.mark.parametrize(("fields", "files"), [(10_001, 0), (5_000_000, 0), (0, 101), (0, 20_000)])
def test_a_form_with_too_many_fields_or_files(world, capped, fields, files):
    cookies = {name: each.value for name, each in session_client(world.cast.owner).cookies.items()}
    form = {"files": [("file", ("a", b"a"))] * files} if files else {"content": b"a&" * fields}
    headers = {} if files else {"Content-Type": "application/x-www-form-urlencoded"}
    with capped.cap(), world.cast.anonymous.http(capped) as http:
        http.cookies.update({**cookies, "csrftoken": "a" * 32})
        response = http.post("/rooms/new", headers=headers, **form)
    assert response.status_code == 413, response.text[:500]


@pytest.mark.parametrize("size", [16 * MB + 1, 200 * MB])
@pytest.mark.parametrize("path", ["/ws/custom-tables/composer", "/api/ws/chat"])
@pytest.mark.parametrize("piece", [None, MB], ids=["whole", "in pieces"])
def test_a_message_past_the_limit_closes_the_socket(world, capped, path, size, piece):
    signature = signature_of(world.cast.owner)
    message = ("a" * min(piece, size - sent) for sent in range(0, size, piece)) if piece else "a" * size
    with capped.cap(), connect(f"{capped.ws_url}{path}?signature={signature}", proxy=None) as socket:
        with pytest.raises(ConnectionClosed):
            socket.send(message)
            while True:
                socket.recv(30)
        assert Socket(capped, signature=signature).receive()["event"] == "connected"


@pytest.mark.parametrize("frame", [lambda: json.dumps({"message": "a" * 20_001}), crowd_of_keys, crowd_of_items])
@pytest.mark.parametrize("path", ["/ws/custom-tables/composer", "/api/ws/chat"])
def test_a_large_frame_of_mistakes_gets_a_short_answer(world, capped, path, frame):
    url = f"{capped.ws_url}{path}?signature={signature_of(world.cast.owner)}"
    with capped.cap(), connect(url, proxy=None, max_size=100_000) as socket:
        socket.send(frame())
        assert any("error" in socket.recv(60) for _ in range(2))
