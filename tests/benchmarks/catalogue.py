"""The rows that the product and its peers are both given."""

import csv
import io
import random
from datetime import date, timedelta

COLUMNS = {"sku": "text", "name": "text", "stock": "integer", "price": "decimal", "added": "date"}


def rows(count, seed=0):
    dice = random.Random(seed)
    for number in range(count):
        yield {
            "sku": f"S{seed}-{number}",
            "name": f"Product {dice.randrange(10**6)}",
            "stock": dice.randrange(1000),
            "price": f"{dice.randrange(100, 10**6) / 100:.2f}",
            "added": str(date(2020, 1, 1) + timedelta(dice.randrange(2000))),
        }


def csv_file(count):
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    writer.writerows(rows(count))
    return {"file": ("catalogue.csv", text.getvalue().encode(), "text/csv")}


def three_skus(dice):
    return [f"S{number}" for number in dice.sample(range(1, 1001), 3)]
