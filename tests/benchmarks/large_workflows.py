"""Workflows, their streams and their pages, on a small input and on one ten times larger."""

import resource
import time
from contextlib import ExitStack, closing

import orjson
from websockets.sync.client import connect

from tests.benchmarks import database
from tests.benchmarks.product import Product
from tests.benchmarks.timing import median_seconds, seconds_of
from tests.benchmarks.wide import browser_of, side_by_side
from tests.benchmarks.workflows import CHAINS, ORDER, chain, chat_body, run_to_end, yaml_of

TRIM, CHECKPOINT = CHAINS.values()
ASK = "  - {id: ask, type: human_approval}\n"
EACH = """\
  - {id: load, type: transform}
  - {id: pick, type: transform, parameters: {op: json_parse, path: items}}
  - id: each
    type: foreach
    children:
"""
LOOPS = {
    "a foreach": EACH + "      - {id: item, type: transform}\n",
    "a foreach that reads the whole JSON": EACH
    + "      - {id: item, type: assign, parameters: {value: '${item} ${steps.load.json.unit}'}}\n",
    "a foreach of commands": EACH + f"      - id: item\n        {ORDER.replace('    ', '        ')}\n",
    "a while that adds a letter to a variable": """\
  - {id: count, type: transform, parameters: {op: json_parse, path: count}}
  - id: loop
    type: while
    parameters: {max_iterations: '${count}'}
    children:
      - {id: grow, type: assign, parameters: {target: text, value: '${text}x'}}
      - {id: forget, type: assign}
""",
}
LAST_ITEM_ASKS = """\
      - id: is_last
        type: conditional
        parameters: {condition: '${eq(add(index, 1), steps.load.json.count)}'}
        branches: {true: ask, false: done}
      - {id: ask, type: human_approval}
      - {id: done, type: transform}
"""
COPY_RUNS = """
    INSERT INTO workflows_workflowrun
    SELECT copy.* FROM workflows_workflowrun run,
        (SELECT n, gen_random_uuid() AS id FROM generate_series(1, {count}) n) new, jsonb_populate_record(
        run, jsonb_build_object('id', new.id, 'actor_id', new.id, 'created_at', now() - n * interval '1 s')) copy
    WHERE run.id = '{run_id}';
    ANALYZE workflows_workflowrun
"""


class Stream:
    def __init__(self, product, method, path, body=None):
        self.product, connection = product, product.connect()
        connection.http.request(method, path, body and orjson.dumps(body), connection.headers)
        self.response, self.close = connection.http.getresponse(), connection.http.close

    def until(self, kind):
        line = next(line for line in self.response if f'"type":"{kind}"'.encode() in line)
        return orjson.loads(line.removeprefix(b"data: "))

    def approve(self):
        asked = self.until("HUMAN_INPUT_REQUEST")
        answer = {"actorId": asked["runId"], "runId": asked["runId"], "stepId": asked["stepId"], "approved": True}
        return lambda: self.product.api.post("/api/workflows/resume", answer)


def _start(product, steps, prompt="x"):
    return Stream(product, "POST", "/api/chat", chat_body(product, steps, prompt))


def _finished_run(product, steps):
    return orjson.loads(run_to_end(product, chat_body(product, steps)).split(b"\n")[1][6:])["runId"]


def _over_socket(product, steps, until):
    address = f"{product.up.url.replace('http', 'ws')}/api/ws/chat"
    with connect(address, additional_headers=product.connect().headers, proxy=None, max_queue=None) as socket:
        socket.send(orjson.dumps({"type": "chat.command", "payload": chat_body(product, steps)}))
        assert any(until in message for message in socket)


def _items(count):
    return orjson.dumps({"unit": "kg", "count": count, "items": [f"item {n:020}" for n in range(count)]}).decode()


def workflow_streams(bench):
    product = Product(bench.up)
    page = browser_of(product.api)

    def first_frame():
        with closing(_start(product, chain(TRIM, 1))) as stream:
            stream.until("STEP_STARTED")

    def of_steps(count):
        shared, single = (_finished_run(product, chain(step, count)) for step in (TRIM, CHECKPOINT))
        return {
            "steps: run over SSE": lambda: _finished_run(product, chain(TRIM, count)),
            "steps: run over the socket": lambda: _over_socket(product, chain(TRIM, count), b"RUN_FINISHED"),
            "steps: replay": lambda: product.connect().send("GET", f"/api/actors/{shared}/events"),
            "steps: replay, a commit each": lambda: product.connect().send("GET", f"/api/actors/{single}/events"),
            "steps: the timeline": lambda: product.api.get(f"/api/actors/{shared}/timeline"),
            "steps: the run's page": lambda: page(f"/rooms/{product.room.id}/workflows/runs/{shared}"),
        }

    firsts = {
        "first step's frame over SSE": first_frame,
        "first step's frame over the socket": lambda: _over_socket(product, chain(TRIM, 1), b"STEP_STARTED"),
    }
    yield from side_by_side((1,), lambda _: firsts, times=25)
    yield from side_by_side((1000, 10_000), of_steps, times=3)
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    timings = {f"at {count:,}:": _with_open_streams(product, count) for count in (100, 1000)}
    for number, work in enumerate(("streams of one run: open them all, ms", "streams of one run: all see it end, ms")):
        yield work, {size: seconds[number] * 1000 for size, seconds in timings.items()}


def _with_open_streams(product, count):
    with ExitStack() as cleanup:
        starter, streams = cleanup.enter_context(closing(_start(product, ASK))), []
        path = f"/api/actors/{starter.until('RUN_STARTED')['runId']}/events"
        approve = starter.approve()

        def open_all():
            for _ in range(count):
                streams.append(cleanup.enter_context(closing(Stream(product, "GET", path))))
                streams[-1].until("HUMAN_INPUT_REQUEST")

        return seconds_of(open_all), seconds_of(lambda: (approve(), [each.until("RUN_FINISHED") for each in streams]))


def workflow_loops(bench):
    product = Product(bench.up)
    product.open_shop()

    def of_items(count):
        return {
            f"items: {work}": lambda steps=steps: run_to_end(product, chat_body(product, steps, _items(count)))
            for work, steps in LOOPS.items()
        }

    def resume(steps, prompt="x"):
        with closing(_start(product, steps, prompt)) as stream:
            approve = stream.approve()
            time.sleep(0.2)  # Until the worker has let go of the run.
            return 1000 * seconds_of(lambda: (approve(), stream.until("RUN_FINISHED")))

    yield from side_by_side((1000, 10_000), of_items, times=1)
    sizes = (1000, 10_000)
    yield "steps: resume after them, ms", {f"at {n:,}:": resume(chain(TRIM, n) + ASK) for n in sizes}
    yield "items: resume in the last one, ms", {f"at {n:,}:": resume(EACH + LAST_ITEM_ASKS, _items(n)) for n in sizes}


def workflow_neighbours(bench):
    product, neighbour = Product(bench.up), Product(bench.up)
    endless = "  - {id: loop, type: while, parameters: {step: transform, max_iterations: 90000}}\n"
    figures, busy = {}, []
    for count in (10, 100):
        while len(busy) < count:
            with closing(_start(product, endless)) as stream:
                busy.append(stream.until("RUN_STARTED")["runId"])
                stream.until("STEP_STARTED")
        figures[f"at {count}:"] = 1000 * median_seconds(lambda: _finished_run(neighbour, chain(TRIM, 1)))
    for run_id in busy:
        product.api.http.post("/api/workflows/stop", json={"actorId": run_id, "runId": run_id})
    yield "runs that compute: another user's one-step run, ms", figures


def _expect(status, response):
    assert response.status_code == status, response.text[:500]


def workflow_lists(bench):
    product = Product(bench.up)
    page, run_id, runs = browser_of(product.api), _finished_run(product, chain(TRIM, 1)), 1

    def of_runs(count):
        nonlocal runs
        database.execute(bench.database_url, COPY_RUNS.format(count=count - runs, run_id=run_id))
        runs = count
        return {
            "runs: list them": lambda: product.api.get("/api/agents"),
            "runs: the workflows page": lambda: page(f"/rooms/{product.room.id}/workflows"),
            "runs: start one more": lambda: _finished_run(product, chain(TRIM, 1)),
        }

    def of_bytes(size):
        def save(steps, status=201):
            url = f"{product.room.url}/workflows"
            return lambda: _expect(status, product.api.http.post(url, json={"yaml": yaml_of(steps)}))

        def prompts(text):
            return chain(f"parameters: {{prompt_prefix: {text!r}}}", size // 1000)

        nested = "${" + "add(" * 30 + "1," * 400 + "1" + ")" * 30 + "}"
        return {
            "bytes of YAML: check and save": save(chain(TRIM, size // 68)),
            "bytes of YAML: the same, of nested calls": save(prompts(nested)),
            "bytes of YAML: refuse unknown functions": save(prompts("${ad()}" * 138), 400),
        }

    yield from side_by_side((10_000, 100_000), of_runs)
    yield from side_by_side((100_000, 1_000_000), of_bytes, times=1)


BENCHMARKS = (workflow_streams, workflow_loops, workflow_neighbours, workflow_lists)
