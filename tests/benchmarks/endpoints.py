"""An order through an incoming webhook, beside the same order through REST. The aim is a ratio of at most 1.2."""

import random
import time
import uuid
from base64 import b64encode
from datetime import UTC, datetime
from urllib.parse import urlsplit

import orjson
from standardwebhooks import Webhook

from tests.benchmarks import catalogue
from tests.benchmarks.product import Product
from tests.benchmarks.timing import in_turns

SECRET = f"whsec_{b64encode(bytes(range(32))).decode()}"
PATHS = {
    "customer": "$body.buyer.name",
    "lines": {"each": "$body.items", "item": {"sku": "$item.code", "qty": "$item.quantity"}},
}
KINDS = {
    "paths": {"inputs": PATHS},
    "paths, dedupe and a signature": {
        "inputs": PATHS,
        "dedupe": "$body.id",
        "signature": {"scheme": "standard", "secret": SECRET},
    },
    "a formula too": {
        "inputs": PATHS | {"customer": "upper($body.buyer.name) & ' #' & $body.id"},
        "dedupe": "$body.id",
        "signature": {"scheme": "standard", "secret": SECRET},
    },
}


def incoming_webhooks(bench):
    product, dice = Product(bench.up), random.Random(0)
    product.open_shop()
    connection = product.connect()
    bearer, plain = connection.headers, {"Content-Type": "application/json"}

    def timed(path, body, headers):
        connection.headers, started = headers, time.perf_counter()
        connection.send("POST", path, body)
        return time.perf_counter() - started

    def by_rest(has_key):
        lines = [{"sku": sku, "qty": 1} for sku in catalogue.three_skus(dice)]
        body = orjson.dumps({"inputs": {"customer": "c", "lines": lines}})
        key = {"Idempotency-Key": uuid.uuid4().hex} if has_key else {}
        return timed(product.command["execute_path"], body, bearer | key)

    def by_webhook(path, is_signed):
        items = [{"code": sku, "quantity": 1, "title": "A product"} for sku in catalogue.three_skus(dice)]
        event, now = uuid.uuid4().hex, datetime.now(UTC)
        body = orjson.dumps({"id": event, "buyer": {"name": "c", "email": "c@example.com"}, "items": items})
        signed = {
            "webhook-id": event,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(SECRET).sign(event, now, body),
        }
        return timed(path, body, plain | (signed if is_signed else {}))

    for kind, spec in KINDS.items():
        url = f"{product.room.url}/commands/{product.command['id']}/endpoints"
        path, is_keyed = urlsplit(product.api.post(url, {"kind": "webhook", **spec})["url"]).path, "dedupe" in spec
        sides = {
            "REST": lambda is_keyed=is_keyed: by_rest(is_keyed),
            "webhook": lambda path=path, is_keyed=is_keyed: by_webhook(path, is_keyed),
        }
        in_turns(sides, rounds=50)
        took = in_turns(sides, rounds=1000)
        yield f"ms for an order, by a webhook with {kind}", {side: 1000 * seconds for side, seconds in took.items()}
        yield "  as a percentage of REST", {"webhook": 100 * took["webhook"] / took["REST"]}
