"""The product's side of the work that Directus is given too."""

from urllib.parse import urlencode

import orjson

from tests.benchmarks import catalogue
from tests.benchmarks.timing import Connection
from tests.support.program import Api, Room


class Product:
    def __init__(self, up):
        self.up = up
        self.operator = Api(up.url)
        self.api = self.operator.new_user()
        self.room = Room(self.api)

    def connect(self):
        return Connection(self.up.url, self.api.token)

    def open_shop(self):
        self.command = self.room.open_shop(products=1000, stock=10**6)

    def place_order(self, connection, dice):
        lines = [{"sku": sku, "qty": 1} for sku in catalogue.three_skus(dice)]
        connection.send("POST", self.command["execute_path"], {"inputs": {"customer": "c", "lines": lines}})

    def bulk_insert(self, name, rows):
        columns = [{"name": column, "type": kind} for column, kind in catalogue.COLUMNS.items()]
        self.room.add_table({"name": name, "columns": columns})
        body, connection = orjson.dumps({"records": [{"values": values} for values in rows]}), self.connect()
        return lambda: connection.send("POST", f"{self.room.table_url(name)}/records/bulk", body)

    def import_file(self, name, file):
        def run():
            table = self.api.post(f"{self.room.url}/tables/import", data={"name": name}, files=file)
            self.room.tables[name] = table["id"]

        return run

    def read_page(self, name):
        query = urlencode({"where": "$row.stock > 500", "order_by": "-price", "limit": 100})
        connection, path = self.connect(), f"{self.room.table_url(name)}/records?{query}"
        return lambda: orjson.loads(connection.send("GET", path))["items"]
