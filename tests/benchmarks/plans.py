"""A plan's preview beside saving the same things one at a time, and what a preview costs on a large table."""

from functools import partial

from tests.benchmarks import catalogue
from tests.benchmarks.product import Product
from tests.benchmarks.timing import in_turns, median_seconds, seconds_of
from tests.support.definitions import command, given, step
from tests.support.program import Room


def plans(bench):
    product = Product(bench.up)
    for count, rounds in ((10, 7), (100, 3)):
        plan = _plan(count)
        measures = {
            "preview": partial(_seconds, product, [("plans/preview", {"plan": plan})]),
            "apply": partial(_seconds, product, [("plans", {"plan": plan})]),
            "single saves": partial(_seconds, product, [(kind, each) for kind in plan for each in plan[kind]]),
        }
        figures = {name: 1000 * seconds for name, seconds in in_turns(measures, rounds).items()}
        yield f"ms for a plan of {count} tables and {2 * count} commands", figures
    for count in (10_000, 100_000):
        product.import_file(name := f"Products {count}", catalogue.csv_file(count))()
        columns = {"add a column": {"name": "note", "type": "text"}, "convert one": {"name": "stock", "type": "text"}}
        figures = {what: _preview_seconds(product, name, column) for what, column in columns.items()}
        yield f"ms to preview a plan for {count:,} rows", {what: 1000 * seconds for what, seconds in figures.items()}


def _plan(count):
    columns = [{"name": name, "type": kind} for name, kind in catalogue.COLUMNS.items()]
    worth = {"name": "worth", "type": "computed", "expression": "$row.stock * $row.price"}
    names = [f"Part {number}" for number in range(count)]
    links = [[], *([{"name": "parent", "type": "link", "table": name}] for name in names)]
    tables = [{"name": name, "columns": [*columns, worth, *link]} for name, link in zip(names, links, strict=False)]
    return {"tables": tables, "commands": [each for name in names for each in _commands(name)]}


def _commands(table):
    take = step("update", table=table, where="$row.sku = $input.sku", values={"stock": "$row.stock - 1"})
    add = step("insert", table=table, values={"sku": "$input.sku", "stock": "0"})
    for verb, only in (("Take from", take), ("Add to", add)):
        yield command(only, name=f"{verb} {table}", inputs=[given("sku", "text")])


def _seconds(product, requests):
    """In a new room, over one connection."""
    room, connection = Room(product.api), product.connect()
    return seconds_of(lambda: [connection.send("POST", f"{room.url}/{path}", body) for path, body in requests])


def _preview_seconds(product, table, column):
    body = {"plan": {"tables": [{"name": table, "columns": [column]}]}}
    return median_seconds(partial(product.connect().send, "POST", f"{product.room.url}/plans/preview", body), times=3)
