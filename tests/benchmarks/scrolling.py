"""The grid in Chromium, on a long table and on a wide one. Times run until the rows have been painted."""

import time
from contextlib import contextmanager
from functools import partial
from uuid import UUID

import psutil
from playwright.sync_api import sync_playwright

from tests.benchmarks.access import wait_for_indexes
from tests.benchmarks.database import execute
from tests.benchmarks.product import Product
from tests.benchmarks.timing import in_turns, seconds_of
from tests.support.browser import WIDE, chromium_program
from tests.support.program import PASSWORD

_PRIME = 7919
_HELPERS = """
window.painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
window.rowsChanged = () => new Promise((done) => grid.addEventListener("rows-changed", done, { once: true }));
"""
_JUMP = """async (side) => {
  const started = performance.now();
  const changed = rowsChanged();
  document.querySelector(`[data-jump=${side}]`).click();
  await changed;
  await painted();
  const rows = grid.querySelectorAll("tr[data-id]");
  return [performance.now() - started, Number(rows[side === "end" ? rows.length - 1 : 0].dataset.id)];
}"""
_SCROLL = """async (pages) => {
  for (let page = 0; page < pages; page++) {
    const changed = rowsChanged();
    scroller.scrollTop = scroller.scrollHeight;
    await changed;
    await painted();
  }
}"""


def add_table(bench, product, rows, columns):
    """Texts and whole numbers in turn. Each number is in one row only."""
    specs = [{"name": f"C{place}", "type": "integer" if place % 2 else "text"} for place in range(columns)]
    table = product.api.post(f"{product.room.url}/tables", {"name": f"Of {columns}", "columns": specs})
    relation = f"co_{UUID(product.api.company_id).hex}.tbl_{UUID(table['id']).hex}"
    ids = ", ".join(column["id"] for column in table["columns"])
    values = ", ".join(f"n * {_PRIME} % {rows}" if place % 2 else "'item ' || n % 997" for place in range(columns))
    source = f"generate_series(0::bigint, {rows - 1}) n"
    execute(bench.database_url, f"INSERT INTO {relation} ({ids}) SELECT {values} FROM {source}")
    execute(bench.database_url, f"ANALYZE {relation}")
    return table


@contextmanager
def signed_in_page(api):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium_program()) as browser:
        page = browser.new_page(base_url=api.url, viewport=WIDE)
        page.goto("/sign-in")
        page.fill("[name=username]", api.username)
        page.fill("[name=password]", PASSWORD)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        yield page


def _times(page, url, ends):
    def open_page():
        page.goto(url)
        page.evaluate("painted()")

    def jump(side):
        page.wait_for_load_state("networkidle")
        time.sleep(0.3)  # The page beside the one in sight is loaded meanwhile.
        taken, record = page.evaluate(_JUMP, side)
        assert record == ends[side], (side, record)
        return taken

    jumps = {"the last row": partial(jump, "end"), "the first again": partial(jump, "start")}
    figures = in_turns({"opening it": lambda: seconds_of(open_page) * 1000, **jumps})
    last = figures["the last row"]
    return figures | {
        "% of opening": 100 * last / figures["opening it"],
        "% of first": 100 * last / figures["the first again"],
    }


def _memory(browser, page, marks):
    devtools, whole = page.context.new_cdp_session(page), browser.new_browser_cdp_session()
    figures = {"renderer, MB": {}, "script heap, MB": {}, "DOM nodes": {}}
    for before, mark in zip((0, *marks), marks, strict=False):
        page.evaluate(_SCROLL, mark - before)
        devtools.send("HeapProfiler.collectGarbage")
        processes = whole.send("SystemInfo.getProcessInfo")["processInfo"]
        renderer = max(psutil.Process(each["id"]).memory_info().rss for each in processes if each["type"] == "renderer")
        heap = devtools.send("Runtime.getHeapUsage")["usedSize"]
        nodes = devtools.send("Memory.getDOMCounters")["nodes"]
        for name, figure in zip(figures, (renderer / 2**20, heap / 2**20, nodes), strict=True):
            figures[name][f"after {mark} pages:"] = figure
    return figures


def _scrolling(bench, rows, columns, marks):
    """`marks` says after how many pages of scrolling the memory is read."""
    product, name = Product(bench.up), f"{rows:,} rows of {columns}"
    api, table = product.api, add_table(bench, product, rows, columns)
    url = f"/rooms/{product.room.id}/tables/{table['id']}"
    with signed_in_page(api) as page:
        page.add_init_script(_HELPERS)
        yield f"{name}, ms", _times(page, url, {"start": 1, "end": rows})
        for work, figures in _memory(page.context.browser, page, marks).items():
            yield f"{name}: {work}", figures
        api.get(f"{product.room.url}/tables/{table['id']}/records", order_by="C1")
        wait_for_indexes(bench)
        ends = {"start": 1, "end": 1 + next(n for n in range(rows) if n * _PRIME % rows == rows - 1)}
        yield f"{name}, sorted, ms", _times(page, f"{url}?sort={table['columns'][1]['id']}", ends)


def scroll_long(bench):
    return _scrolling(bench, 1_000_000, 8, (20, 80, 200))


def scroll_wide(bench):
    return _scrolling(bench, 5_000, 250, (10, 25, 50))
