"""Directus, where DIRECTUS_DIR names a folder that has it installed, on the product's own PostgreSQL server."""

import json
import os
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import httpx
import orjson
from psycopg.conninfo import conninfo_to_dict

from config.local.process import Process
from tests.benchmarks import catalogue
from tests.benchmarks.timing import Connection
from tests.support.program import free_port, listening

TOKEN = "benchmark"
_TYPES = {"text": "string"}


class Directus(Process):
    installed = bool(os.environ.get("DIRECTUS_DIR"))

    def __init__(self, database_url, folder):
        home = Path(os.environ["DIRECTUS_DIR"])
        database = conninfo_to_dict(database_url)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.program = [os.environ.get("DIRECTUS_NODE", "node"), home / "node_modules/@directus/api/dist/cli/run.js"]
        settings = {
            "DB_CLIENT": "pg",
            "DB_HOST": database["host"],
            "DB_PORT": "5432",
            "DB_DATABASE": database["dbname"],
            "DB_USER": database["user"],
            "DB_PASSWORD": "unused",
            "SECRET": "benchmark",
            "ADMIN_EMAIL": "admin@example.com",
            "ADMIN_PASSWORD": "benchmark",
            "ADMIN_TOKEN": TOKEN,
            "HOST": "127.0.0.1",
            "PORT": str(self.port),
            "TELEMETRY": "false",
            "PRESSURE_LIMITER_ENABLED": "false",
            "MAX_PAYLOAD_SIZE": "50mb",
        }
        command = [*self.program, "start"]
        super().__init__("Directus", command, folder / "directus.log", env={**os.environ, **settings}, cwd=home)
        self.http = httpx.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=900, trust_env=False
        )

    def __enter__(self):
        subprocess.run([*self.program, "bootstrap"], check=True, capture_output=True, **self.options)
        self.start()
        self.wait_until(lambda: listening(self.port))
        return self

    def __exit__(self, *exception):
        self.stop()

    def connect(self):
        return Connection(self.url, TOKEN)

    def post(self, path, body=None, **options):
        self.http.post(path, json=body, **options).raise_for_status()

    def add_collection(self, name, columns, audited=True, unique=()):
        key = {"field": "id", "type": "integer", "schema": {"is_primary_key": True, "has_auto_increment": True}}
        fields = [
            {"field": field, "type": _TYPES.get(kind, kind), "schema": {"is_unique": field in unique}}
            for field, kind in columns.items()
        ]
        meta = {"accountability": "all" if audited else None}
        self.post("/collections", {"collection": name, "schema": {}, "meta": meta, "fields": [key, *fields]})

    def open_shop(self):
        self.add_collection("products", {"sku": "text", "stock": "integer", "price": "decimal"}, unique=["sku"])
        self.add_collection("orders", {"customer": "text", "status": "text", "total": "decimal"})
        self.add_collection("lines", {"order": "integer", "product": "integer", "qty": "integer", "amount": "decimal"})
        self.post("/fields/orders", {"field": "lines", "type": "alias", "meta": {"special": ["o2m"]}})
        relation = {"collection": "lines", "field": "order", "related_collection": "orders"}
        self.post("/relations", {**relation, "meta": {"one_field": "lines"}})
        self.post("/relations", {"collection": "lines", "field": "product", "related_collection": "products"})
        self.post("/items/products", [{"sku": f"S{n + 1}", "stock": 10**6, "price": "9.99"} for n in range(1000)])

    def place_order(self, connection, dice):
        """Two calls: read the products, then write the order with its lines and the new stock nested in it."""
        query = urlencode({"filter[sku][_in]": ",".join(catalogue.three_skus(dice)), "sort": "id"})
        products = orjson.loads(connection.send("GET", f"/items/products?{query}"))["data"]
        lines = [
            {"product": {"id": each["id"], "stock": each["stock"] - 1}, "qty": 1, "amount": each["price"]}
            for each in products
        ]
        order = {"customer": "c", "status": "open", "total": "29.97", "lines": lines}
        connection.send("POST", "/items/orders?fields=id", order)

    def bulk_insert(self, name, rows):
        self.add_collection(name, catalogue.COLUMNS, audited=False)
        body, connection = orjson.dumps(rows), self.connect()
        return lambda: connection.send("POST", f"/items/{name}", body)

    def import_file(self, name, file):
        self.add_collection(name, catalogue.COLUMNS, audited=False)
        return lambda: self.post(f"/utils/import/{name}", files=file)

    def read_page(self, name):
        query = urlencode({"filter": json.dumps({"stock": {"_gt": 500}}), "sort": "-price", "limit": 100})
        connection = self.connect()
        return lambda: orjson.loads(connection.send("GET", f"/items/{name}?{query}"))["data"]
