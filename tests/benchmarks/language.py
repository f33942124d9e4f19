"""The command language: loops of each step kind, and a command of the greatest length."""

from tests.benchmarks.product import Product
from tests.benchmarks.timing import median_seconds, seconds_of
from tests.support.definitions import command, given, step

_ITS_PRODUCT = {"table": "Products", "where": "$row.SKU = 'S' & $n"}
_TAKE_ONE = {"Stock": "$row.Stock - 1"}
_LOOPED = {
    "get": step("get", **_ITS_PRODUCT),
    "find": step("find", "found", **_ITS_PRODUCT),
    "let": step("let", "x", value="at($input.items, $n)"),
    "set": step("set", "seen", value="append($seen, $n)"),
    "assert": step("assert", that="$n > 0", message="No"),
    "insert": step("insert", table="Orders", values={"Customer": "'c' & $n"}),
    "update": step("update", **_ITS_PRODUCT, values=_TAKE_ONE),
    "update of one row": step("update", table="Products", row=1, values=_TAKE_ONE),
    "upsert": step("upsert", table="Orders", key=["Customer"], values={"Customer": "'u' & $n", "Total": 1}),
    "delete": step("delete", **_ITS_PRODUCT),
    "if": step("if", condition="$n > 5", then=[step("let", "x", value=1)]),
    "for_each": step("for_each", in_="[1, 2]", steps=[]),
    "call": step("call", command="Double", inputs={"n": "$n"}),
}


def _shop(bench):
    product = Product(bench.up)
    product.room.open_shop(products=10_000, stock=10**6)
    return product.api, product.room


def loops(bench):
    api, room = _shop(bench)
    room.add_command(command(name="Double", inputs=[given("n", "integer", min=1)], output={"n": "$input.n * 2"}))
    for name, looped in _LOOPED.items():
        steps = [step("let", "seen", value="[]"), step("for_each", "n", in_="$input.items", steps=[looped])]
        saved = room.add_command(command(*steps, name=name, inputs=[given("items", "list", of="integer")]))
        url, figures = f"{room.url}/commands/{saved['id']}/dry-run", {}
        for count in (1_000, 10_000):
            body = {"inputs": {"items": list(range(1, count + 1))}}
            figures[f"{count:,} items"] = 1000 * median_seconds(lambda url=url, body=body: api.post(url, body), times=3)
        yield f"ms for a loop of {name}", figures


def long_command(bench):
    api, room = _shop(bench)
    for count in (12, 125):
        steps = [each for n in range(1, count + 1) for each in _sale(n)]
        request = command(*steps, name=f"Sell {count}")
        figures = {"validate": seconds_of(lambda request=request: api.post(f"{room.url}/commands/validate", request))}
        figures["save"] = seconds_of(lambda request=request: room.add_command(request))
        (saved,) = api.get(f"{room.url}/commands", name_contains=request["name"])["items"]
        figures["run"] = median_seconds(lambda saved=saved: api.post(saved["execute_path"], {}))
        yield f"ms for a command of {len(steps)} steps", {what: 1000 * took for what, took in figures.items()}


def _sale(n):
    return [
        step("get", f"p{n}", table="Products", where=f"$row.SKU = 'S{n}'"),
        step("assert", that=f"$p{n}.Stock > 0", message=f"No {{$p{n}.SKU}} left"),
        step("update", table="Products", row=f"$p{n}", values=_TAKE_ONE),
        step("insert", table="Orders", values={"Customer": f"$p{n}.SKU"}),
    ]
