"""The bulk routes beside one another, and a link named by its key beside one named by its id."""

from functools import partial
from itertools import count

import orjson

from tests.benchmarks import catalogue
from tests.benchmarks.timing import in_turns, median_seconds, seconds_of


def bulk_routes(bench):
    """Each round inserts the rows, updates them all, upserts half of them and as many new ones, and deletes those."""
    for size in (1_000, 10_000):
        columns = [{"name": name, "type": kind, "unique": name == "sku"} for name, kind in catalogue.COLUMNS.items()]
        bench.product.room.add_table({"name": f"batch {size}", "columns": columns})
        batch = _Batch(bench.product, f"batch {size}", size)
        steps = {name: getattr(batch, name) for name in ("insert", "update", "upsert", "delete")}
        yield f"bulk routes on {size:,} rows, ms", in_turns(steps)


class _Batch:
    def __init__(self, product, table, size):
        self.connection, self.url = product.connect(), f"{product.room.table_url(table)}/records/bulk"
        self.size, self.seeds = size, count()

    def _timed(self, method, ending, body):
        content, answers = orjson.dumps(body), []
        seconds = seconds_of(lambda: answers.append(self.connection.send(method, self.url + ending, content)))
        self.answer = orjson.loads(answers[0])
        return seconds * 1000

    def insert(self):
        self.rows = list(catalogue.rows(self.size, next(self.seeds)))
        return self._timed("POST", "", {"records": [{"values": row} for row in self.rows]})

    def update(self):
        """The items name different columns."""
        values = ({"stock": -1}, {"stock": -1, "price": "0.50"})
        changes = [{"id": item["id"], "values": values[item["id"] % 2]} for item in self.answer["items"]]
        spent = self._timed("PATCH", "", {"records": changes})
        assert self.answer["updated"] == self.size
        return spent

    def upsert(self):
        half = self.size // 2
        rows = [*self.rows[:half], *catalogue.rows(half, next(self.seeds))]
        spent = self._timed("POST", "/upsert", {"key": "sku", "records": [{"values": row} for row in rows]})
        assert (self.answer["inserted"], self.answer["updated"]) == (half, half)
        return spent

    def delete(self):
        spent = self._timed("POST", "/delete", {"ids": self.answer["ids"]})
        assert self.answer["deleted"] == self.size
        return spent


def link_keys(bench):
    product, size = bench.product, 100_000
    connection = product.connect()
    for table, unique in (("unique keys", True), ("plain keys", False)):
        product.room.add_table({"name": table, "columns": [{"name": "code", "type": "text", "unique": unique}]})
        for start in range(0, size, 10_000):
            records = [{"values": {"code": f"C{start + number}"}} for number in range(10_000)]
            connection.send("POST", f"{product.room.table_url(table)}/records/bulk", {"records": records})
        link = {"name": "chosen", "type": "link", "table": table}
        definition = {"version": 2, "inputs": [link], "steps": [], "output": {"id": "$input.chosen"}}
        request = {"name": table, "visibility": "chatroom", "agent_enabled": False, "definition": definition}
        run = partial(connection.send, "POST", product.room.add_command(request)["execute_path"])
        sides = {"by id": 501, "by key": {"key": "C500"}}
        timers = {
            name: partial(median_seconds, partial(run, {"inputs": {"chosen": each}})) for name, each in sides.items()
        }
        yield f"a run among {size:,} {table}, ms", {name: each * 1000 for name, each in in_turns(timers).items()}
