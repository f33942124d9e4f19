"""Files in and out: workbooks, imports that update or link, and room files."""

import csv
import io
from functools import partial

from tests.benchmarks import catalogue
from tests.benchmarks.product import Product
from tests.benchmarks.timing import seconds_of
from tests.support.definitions import command, given, step
from tests.support.program import Room


def files(bench):
    for count in (10_000, 100_000):
        figures = _timed_files(Product(bench.up), count)
        yield f"ms for a file of {count:,} rows", {what: 1000 * took for what, took in figures.items()}


def _timed_files(product, count):
    api, room = product.api, product.room

    def send(url, content, **fields):
        return seconds_of(lambda: api.post(f"{url}/import", data=fields, files={"file": ("file", content)}))

    product.import_file("Products", catalogue.csv_file(count))()
    products, new = room.table_url("Products"), f"{room.url}/tables"
    seconds, workbook = _download(api, f"{products}/export?format=xlsx")
    rows = list(catalogue.rows(count))
    changed = _csv([*({**row, "stock": -1} for row in rows[: count // 2]), *catalogue.rows(count // 2, seed=1)])
    lines = _csv([{"product": row["sku"], "qty": 1} for row in rows])
    return {
        "export XLSX": seconds,
        "import XLSX": send(new, workbook, name="From a workbook"),
        "update half by key, add half": send(products, changed, key="sku"),
        "with links": send(new, lines, name="Lines", columns='{"product": {"type": "link", "table": "Products"}}'),
    }


def room_files(bench):
    for count in (50, 500):
        product = Product(bench.up)
        for number in range(count):
            _add_part(product.room, f"Part {number}")
        yield f"ms for a room file of {count} tables and commands", _timed_room_file(product)
    for count in (10_000, 100_000):
        product = Product(bench.up)
        product.import_file("Products", catalogue.csv_file(count))()
        yield f"ms for a room file of {count:,} records", _timed_room_file(product)


def _add_part(room, name):
    columns = [{"name": column, "type": kind} for column, kind in catalogue.COLUMNS.items()]
    worth = {"name": "worth", "type": "computed", "expression": "$row.stock * $row.price"}
    room.add_table({"name": name, "columns": [*columns, worth]})
    room.insert(name, catalogue.rows(10))
    take = step("update", table=name, where="$row.sku = $input.sku", values={"stock": "$row.stock - 1"})
    room.add_command(command(take, name=f"Take from {name}", inputs=[given("sku", "text")]))


def _timed_room_file(product):
    seconds, archive = _download(product.api, f"{product.room.url}/export?records=true")
    send = partial(product.api.post, f"{Room(product.api).url}/import", files={"file": ("room.zip", archive)})
    return {"export": 1000 * seconds, "import": 1000 * seconds_of(send), "import again": 1000 * seconds_of(send)}


def _download(api, url):
    answers = []
    seconds = seconds_of(lambda: answers.append(api.http.get(url).raise_for_status()))
    return seconds, answers[0].content


def _csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()
