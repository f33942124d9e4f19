"""Hand-written programs, for tests of the write path."""

import re
import uuid
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from chatrooms.tables.restarts import restarts
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.writes.engine.program_sql import Body, envelope, refuse_sql, step_marker
from chatrooms.tables.writes.engine.programs import run_program
from chatrooms.tables.writes.requests import WriteRequest
from tests.support.program import example
from tests.support.tables import Sheet


def run_url(cast, response):
    """The URL of the run that answered a direct edit."""
    return f"{cast.url}/runs/{response['X-Run-Id']}"


def error_of(response):
    return response.status_code, response.json()["detail"]["error"]


class Script:
    """A program in PL/pgSQL, in which `<Table>` and `<Table.Column>` stand for physical names."""

    def __init__(self, statements, declarations="", output="'{}'::jsonb", kept=True):
        self.parts = (declarations, statements, output)
        self.owner = uuid.uuid4() if kept else None

    def program(self, access):
        snapshot, table_ids = room_snapshot(access), set()

        def physical(match):
            table = snapshot.table(match[1])
            table_ids.add(table.id)
            return table.column(match[2]).id if match[2] else table.relation

        parts = [re.sub(r"<([A-Z][\w ]*)(?:\.([\w ]+))?>", physical, part) for part in self.parts]
        return envelope(snapshot, Body(*parts, writes=table_ids), self.owner)

    def run(self, person, inputs=None, **options):
        request = WriteRequest(title="Script", command_id=self.owner, inputs=inputs or {}, **options)
        return self.call(person.access, request)

    def call(self, access, request):
        return restarts(lambda access: run_program(access, self.program(access), request))(access)


class Shop:
    """The example's three tables, and a program that places an order in them."""

    def __init__(self, cast, stock=10, products=3):
        specs = example("place-order.tables.json")
        self.products, self.orders, self.lines = self.sheets = [Sheet(cast, **spec) for spec in specs]
        self.products.bulk({"SKU": f"S{n}", "Stock": stock, "Unit price": "9.99"} for n in range(1, products + 1))
        self.place_order = Script(
            f"""
            INSERT INTO <Orders> (<Orders.Customer>, <Orders.Total>) VALUES (w_inputs->>'customer', 0)
            RETURNING id INTO placed;
            FOR line IN SELECT * FROM jsonb_to_recordset(w_inputs->'lines') given (sku text, qty bigint) LOOP
                {step_marker("steps[1]", "take")}
                UPDATE <Products> SET <Products.Stock> = <Products.Stock> - line.qty, version = version + 1
                WHERE <Products.SKU> = line.sku RETURNING * INTO product;
                IF product.<Products.Stock> < 0 THEN {refuse_sql("assertion_failed", "'Short of ' || line.sku")} END IF;
                {step_marker("steps[2]")}
                INSERT INTO <Order lines> (<Order lines.Order>, <Order lines.Product>, <Order lines.Qty>)
                VALUES (placed, product.id, line.qty);
                total := total + line.qty * product.<Products.Unit price>;
            END LOOP;
            UPDATE <Orders> SET <Orders.Total> = total, version = version + 1 WHERE id = placed;
            """,
            "placed bigint; line record; product <Products>; total numeric := 0;",
            "jsonb_build_object('order_id', placed, 'total', total::text)",
        )

    def order(self, person, customer="Ada", dry_run=False, key=None, hooks=(), **quantities):
        inputs = {"customer": customer, "lines": [{"sku": sku, "qty": qty} for sku, qty in quantities.items()]}
        return self.place_order.run(person, inputs, dry_run=dry_run, idempotency_key=key, hooks=hooks)

    def state(self):
        return [sheet.records() for sheet in self.sheets]


def at_once(jobs):
    """Run each on its own thread and connection. Gives what each returned or raised."""

    def attempt(job):
        try:
            return job()
        except Exception as error:
            return error
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as threads:
        return list(threads.map(attempt, jobs))
