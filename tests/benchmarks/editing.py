"""Keys, clicks and a large paste in Chromium. A time runs from the input event until its effect is painted."""

import statistics
from functools import partial
from itertools import count

import orjson
from playwright.sync_api import expect

from tests.benchmarks.product import Product
from tests.benchmarks.scrolling import add_table, signed_in_page
from tests.benchmarks.timing import in_turns, seconds_of

_TIMES = 15
_PASTED_ROWS, _PASTED_COLUMNS = 1000, 10
# Resolves `effect` at the first frame, after the next such event, in which the selector matches.
_WATCH = """([type, selector]) => {
  window.effect = new Promise((done) => addEventListener(type, function seen(event) {
    if (["Shift", "Control"].includes(event.key)) return;
    removeEventListener(type, seen, true);
    const look = () => document.querySelector(selector)
      ? setTimeout(() => done(performance.now() - event.timeStamp)) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, true));
}"""


def _cell(record, place):
    return f'tr[data-id="{record}"] > td:nth-of-type({place})'


def _timed(page, event, selector, act):
    assert not page.locator(selector).count(), selector
    page.evaluate(_WATCH, [event, selector])
    act()
    return page.evaluate("effect")


def _one_round(page, record):
    """The round ends with a save, so the next runs while the rows are read again, as a typist's would."""

    def key(name, selector):
        return _timed(page, "keydown", selector, partial(page.keyboard.press, name))

    box = page.evaluate("(cell) => document.querySelector(cell).getBoundingClientRect().toJSON()", _cell(record, 1))
    click = partial(page.mouse.click, box["x"] + 20, box["y"] + 10)
    return {
        "click": _timed(page, "pointerdown", f"{_cell(record, 1)}.current", click),
        "arrow": key("ArrowRight", f"{_cell(record, 2)}.current"),
        "Shift+arrow": key("Shift+ArrowRight", f"{_cell(record, 3)}[aria-selected]"),
        "first key": key("7", "#entry.open"),
        "Enter": key("Enter", f"{_cell(record + 1, 2)}.current"),
    }


def _paste_beside_bulk_insert(product, page):
    room, names, rounds = product.room, [f"C{place}" for place in range(_PASTED_COLUMNS)], count(1)
    columns = [{"name": name, "type": "integer" if place % 2 else "text"} for place, name in enumerate(names)]
    rows = [[n + place if place % 2 else f"item {n}" for place in range(len(names))] for n in range(_PASTED_ROWS)]
    body = orjson.dumps({"records": [{"values": dict(zip(names, row, strict=True))} for row in rows]})
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])

    def new_table():
        room.add_table({"name": (name := f"Pasted {next(rounds)}"), "columns": columns})
        return name

    def insert():
        url = f"{room.table_url(new_table())}/records/bulk"
        return 1000 * seconds_of(partial(product.connect().send, "POST", url, body))

    def paste(until):
        page.goto(f"/rooms/{room.id}/tables/{room.tables[new_table()]}")
        page.wait_for_selector("#grid[data-live]")
        page.evaluate(
            "text => navigator.clipboard.writeText(text)", "\n".join("\t".join(map(str, row)) for row in rows)
        )
        page.wait_for_load_state("networkidle")
        taken = _timed(page, "keydown", until, partial(page.keyboard.press, "Control+v"))
        expect(page.locator("#count")).to_have_text(f"{_PASTED_ROWS:,} records")
        return taken

    figures = in_turns(
        {"saved": partial(paste, ".toast"), "shown": partial(paste, "tr[data-id]"), "bulk insert": insert}
    )
    return figures | {f"{name}, %": 100 * figures[name] / figures["bulk insert"] for name in ("saved", "shown")}


def _keys(bench, rows, columns):
    product = Product(bench.up)
    table = add_table(bench, product, rows, columns)
    with signed_in_page(product.api) as page:
        page.goto(f"/rooms/{product.room.id}/tables/{table['id']}")
        page.wait_for_selector("#grid[data-live]")
        page.wait_for_load_state("networkidle")
        rounds = [_one_round(page, record) for record in range(1, _TIMES + 1)]
        expect(page.locator("#grid[data-saving]")).to_have_count(0, timeout=60_000)
    saved = product.api.get(f"{product.room.url}/tables/{table['id']}/records", limit=_TIMES)["items"]
    assert {record["values"]["C1"] for record in saved} == {7}
    for label, summary in (("median", statistics.median), ("slowest", max)):
        figures = {what: summary(each[what] for each in rounds) for what in rounds[0]}
        yield f"{rows:,} rows of {columns}, {label} ms", figures


def keys_long(bench):
    return _keys(bench, 1_000_000, 8)


def keys_wide(bench):
    return _keys(bench, 5_000, 250)


def pasting(bench):
    product = Product(bench.up)
    with signed_in_page(product.api) as page:
        yield "ms to paste 10,000 cells", _paste_beside_bulk_insert(product, page)
