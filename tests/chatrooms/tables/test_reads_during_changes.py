"""A read that meets a change of a column's type gives the table as it stood before or after."""

import csv
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest
from django.db import connection, transaction
from openpyxl import load_workbook

from chatrooms.tables.sql import fetch_column
from commands.execution.inputs import link_choices
from commands.plans.room_files import archive
from tests.support.browser import session_client
from tests.support.program import wait_for
from tests.support.tables import column, ok


def while_changing(change, read):
    """What `read` gives when it begins before the change commits, and has to wait for it."""

    def on_its_own_connection():
        try:
            return read()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        with transaction.atomic():
            ok(change())
            reading = thread.submit(on_its_own_connection)
            waiters = "SELECT pid FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))"
            wait_for(lambda: reading.done() or fetch_column(waiters))
        return reading.result()


def content_of(response):
    assert response.status_code == 200, response.content
    return response.getvalue()


@pytest.fixture
def orders(sheet):
    sheet("Customers", column("Code", "integer")).fill("Code", [501, 502])
    orders = sheet("Orders", column("Customer", "integer"), column("Qty"))
    orders.add({"Customer": 502, "Qty": "7"}, {"Customer": 501, "Qty": "8"})
    return orders


CHANGES = {
    "integer to link": lambda orders: orders.change("Customer", type="link", table="Customers", key="Code"),
    "text to integer": lambda orders: orders.change("Qty", type="integer"),
}


def exported(orders, format):
    content = content_of(orders.by.get(f"{orders.url}/export", {"format": format}))
    if format == "csv":
        return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))
    return [[str(value) for value in row] for row in load_workbook(io.BytesIO(content)).active.values]


def room_file(orders):
    with ZipFile(io.BytesIO(content_of(orders.by.get(f"{orders.cast.url}/export", {"records": True})))) as file:
        return json.loads(file.read(archive.ROOM)), file.read(archive.records_path(2))


def grid_rows(orders):
    return content_of(session_client(orders.by).get(f"/rooms/{orders.cast.room.id}/tables/{orders.id}/rows"))


def record_form(orders):
    page = session_client(orders.by).get(f"/rooms/{orders.cast.room.id}/tables/{orders.id}/records/1")
    return re.findall(r'<(\w+)[^>]* name="(\w+)"(?:[^>]* value="(\d+)")?', content_of(page).decode())


READS = {
    "csv": lambda orders: exported(orders, "csv"),
    "xlsx": lambda orders: exported(orders, "xlsx"),
    "room file": room_file,
    "page of records": lambda orders: ok(orders.list(labels=True)),
    "one record": lambda orders: ok(orders.by.get(f"{orders.url}/records/1", {"labels": True})),
    "search": lambda orders: orders.rows(search="7"),
    "grid": grid_rows,
    "record form": record_form,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("read", READS)
def test_a_read_is_of_one_moment(orders, read, change):
    before = READS[read](orders)
    during = while_changing(lambda: CHANGES[change](orders), lambda: READS[read](orders))
    assert during in (before, READS[read](orders))


def test_an_export_names_links_by_the_type_that_their_label_has_now(sheet):
    customers = sheet("Customers", column("Code"))
    customers.fill("Code", ["501"])
    orders = sheet("Orders", column("Customer", "link", table="Customers"))
    orders.fill("Customer", [1])
    during = while_changing(lambda: customers.change("Code", type="integer"), lambda: exported(orders, "csv"))
    assert during == [["Customer"], ["501"]]


def test_a_command_form_offers_records_by_the_labels_that_they_have(cast, orders, sheet):
    notes = sheet("Notes", column("Order", "link", table="Orders"))
    ok(orders.change("Qty", type="integer"))
    step = {"kind": "insert", "table": notes.id, "values": {"Order": "$input.order"}}
    definition = {"version": 2, "inputs": [{"name": "order", "type": "link", "table": "Orders"}], "steps": [step]}
    command = ok(cast.owner.post(f"{cast.url}/commands", {"name": "Note", "definition": definition}), 201)

    def offered():
        return [choice["label"] for choice in link_choices(cast.owner.access, command["id"], "order")]

    assert offered() == ["502", "501"]
    assert while_changing(lambda: CHANGES["integer to link"](orders), offered) == ["#1", "#2"]
