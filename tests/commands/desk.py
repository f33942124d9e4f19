"""Commands saved and run through their routes."""

import json
from pathlib import Path

from tests.support.tables import Sheet, ok

EXAMPLES = Path(__file__).parent.parent / "examples"


def example(name):
    return json.loads((EXAMPLES / f"{name}.json").read_text())


class Desk:
    """The tables of the place-order example, with three products."""

    def __init__(self, cast):
        self.cast, self.url = cast, f"{cast.url}/commands"
        self.products, self.orders, self.lines = (Sheet(cast, **spec) for spec in example("place-order.tables"))
        stock = [("A", 10, "2.50"), ("B", 5, "4.00"), ("C", 0, "4.00")]
        self.a, self.b, self.c = self.products.add(*({"SKU": s, "Stock": n, "Unit price": p} for s, n, p in stock))

    def save(self, request, by=None):
        return ok((by or self.cast.owner).post(self.url, request), 201)

    def url_of(self, saved):
        return f"{self.url}/{saved['id']}"

    def execute(self, saved, by=None, **inputs):
        return (by or self.cast.owner).post(saved["execute_path"], {"inputs": inputs})

    def attempt(self, request, **inputs):
        return self.cast.owner.post(f"{self.url}/dry-run", {"command": request, "inputs": inputs})

    def output(self, request, **inputs):
        return ok(self.attempt(request, **inputs))["output"]

    def report(self, request, by=None):
        return ok((by or self.cast.owner).post(f"{self.url}/validate", request))

    def errors(self, request, by=None):
        return [
            (each["path"].removeprefix("definition."), each["error"]) for each in self.report(request, by)["errors"]
        ]

    def advisories(self, request):
        report = self.report(request)
        assert report["valid"], report["errors"]
        return [(each["path"].removeprefix("definition."), each["error"]) for each in report["advisories"]]
