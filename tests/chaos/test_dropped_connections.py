"""The database connection dies before each statement of a request in turn. A kill at random seldom finds these."""

import socket
from itertools import count
from unittest import mock
from urllib.parse import urlsplit

import psycopg
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from tests.chaos.definitions import REF, note_command
from tests.support.in_process import room_of
from tests.support.program import example

ORDER = {"inputs": {"customer": "Ann", "lines": [{"sku": "S1", "qty": 2}]}}
PRODUCT = {"SKU": "New", "Stock": 1, "Unit price": 1}


class Requests:
    """Each method prepares one request, and returns a function that makes it."""

    def __init__(self, cast):
        self.cast, self.room, self.post = cast, room_of(cast), cast.owner.post
        self.execute = self.room.open_shop(products=1, stock=10)["execute_path"]

    def command(self):
        return lambda: self.post(self.execute, ORDER)

    def dry_run(self):
        draft = example("place-order.json") | {"name": "Draft"}
        return lambda: self.post(f"{self.room.url}/commands/dry-run", {"command": draft, **ORDER})

    def gated_command(self):
        self.room.api.put(f"{self.room.table_url('Orders')}/approval", {"approver_ids": [self.cast.manager.id]})
        return self.command()

    def approval(self):
        run_id = self.gated_command()().json()["run_id"]
        return lambda: self.cast.manager.post(f"{self.room.url}/runs/{run_id}/approve", {})

    def undo(self):
        run_id = self.command()().json()["run_id"]
        return lambda: self.post(f"{self.room.url}/runs/{run_id}/undo")

    def bulk_insert(self):
        # It reads its records back after its commit, so a 503 does not say that it failed.
        path, key = f"{self.room.table_url('Products')}/records/bulk", {"Idempotency-Key": "once"}
        return lambda: self.post(path, {"records": [{"values": PRODUCT}]}, headers=key)

    def file_import(self):
        path = f"{self.room.url}/tables/import"
        return lambda: self.cast.owner.upload(path, {"file": SimpleUploadedFile("Stock.csv", b"Item,Qty\nTea,3\n")})

    def new_column(self):
        return lambda: self.post(f"{self.room.table_url('Orders')}/columns", {"name": "Note", "type": "text"})

    def new_command(self):
        return lambda: self.post(f"{self.room.url}/commands", example("place-order.json") | {"name": "Another"})

    def plan(self):
        return lambda: self.post(f"{self.room.url}/plans", {"plan": {"groups": [{"name": "Accounts"}]}})

    def incoming_webhook(self):
        path = self._publish(kind="webhook", inputs={"ref": "$body.ref"}, dedupe="$body.ref")
        return lambda: self.cast.anonymous.post(path, {"ref": "once"})

    def public_form(self):
        path = self._publish(kind="form")
        return lambda: self.cast.anonymous.upload(path, {"key": "once", "inputs.ref": "once"})

    def _publish(self, **endpoint):
        self.room.add_table({"name": "Notes", "columns": [REF]})
        note = self.room.add_command(note_command("Note"))
        return urlsplit(self.room.api.post(f"{self.room.url}/commands/{note['id']}/endpoints", endpoint)["url"]).path


KINDS = [name for name in vars(Requests) if not name.startswith("_")]


def dying_at(number):
    """Some statements go to psycopg without passing Django's wrappers. The pool's test of a connection is empty."""
    statements, execute = count(), psycopg.Cursor.execute

    def dying(cursor, query, *arguments, **options):
        if query and next(statements) == number:
            with socket.socket(fileno=socket.dup(cursor.connection.fileno())) as own:
                own.shutdown(socket.SHUT_RDWR)
        return execute(cursor, query, *arguments, **options)

    return mock.patch.object(psycopg.Cursor, "execute", dying)


@pytest.mark.parametrize("kind", KINDS)
def test_the_answer_is_503_and_the_request_can_be_made_again(cast, kind):
    request = getattr(Requests(cast), kind)()
    for number in count():
        with dying_at(number):
            response = request()
        connection.close()
        if response.status_code != 503:
            break
    assert number > 0
    had_committed = b"already_decided" in response.content and response.json()["detail"]["status"] == "succeeded"
    assert response.status_code < 300 or had_committed, f"at statement {number}: {response.text}"
