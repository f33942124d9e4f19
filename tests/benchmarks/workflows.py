"""A durable chain of trivial steps through `/api/chat` and the worker, beside DBOS in its own process.

DBOS is measured where DBOS_PYTHON names an interpreter that has it installed.
"""

import os
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psycopg

from tests.benchmarks import database
from tests.benchmarks.product import Product
from tests.benchmarks.timing import in_turns, median_seconds, seconds_of

STEPS = 1000
ROUNDS = 3
CHAINS = {
    "steps share commits": "type: transform\n    parameters: {op: trim}",
    "a commit a step": "type: checkpoint",
}
ORDER = "type: command\n    parameters: {command: Place order, inputs: {customer: c, lines: [{sku: S1, qty: 1}]}}"


def yaml_of(steps):
    """Named anew each time, so that no run finds its YAML already parsed."""
    return f"name: {uuid.uuid4()}\nsteps:\n{steps}"


def chain(step, length=STEPS):
    return "".join(f"  - id: step_{number}\n    {step}\n" for number in range(length))


def chat_body(product, steps, prompt="x"):
    return {"prompt": prompt, "workflowYamls": [yaml_of(steps)], "chatroomId": product.room.id}


def run_to_end(product, body):
    stream = product.connect().send("POST", "/api/chat", body)
    assert b'"RUN_FINISHED"' in stream.rsplit(b"data: ", 1)[1], stream[-500:]
    return stream


def our_seconds(product, step, runs):
    def run(body):
        assert run_to_end(product, body).count(b'"STEP_FINISHED"') == STEPS

    bodies = [chat_body(product, chain(step)) for _ in range(runs)]
    with ThreadPoolExecutor(runs) as pool:
        return seconds_of(lambda: list(pool.map(run, bodies)))


def bare_commits_a_second(url):
    """The floor: one prepared one-row insert after another, from Python."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE TABLE bare_commits (step int)")
        insert = partial(connection.execute, "INSERT INTO bare_commits VALUES (%s)", prepare=True)
        seconds = median_seconds(lambda: [insert([step]) for step in range(STEPS)], ROUNDS)
        connection.execute("DROP TABLE bare_commits")
    return STEPS / seconds


def dbos_seconds(url, runs):
    command = [os.environ["DBOS_PYTHON"], Path(__file__).with_name("dbos_chain.py"), url, str(STEPS), str(runs)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return float(result.stdout)


def workflows(bench):
    sides = {label: partial(our_seconds, bench.product, step) for label, step in CHAINS.items()}
    for warm_up in sides.values():
        warm_up(1)
    if os.environ.get("DBOS_PYTHON"):
        sides["DBOS"] = partial(dbos_seconds, database.new_database(bench.database_url, "dbos"))
    else:
        print("DBOS is left out: DBOS_PYTHON is not set.")
    for runs in (1, 16):
        seconds = in_turns({name: partial(side, runs) for name, side in sides.items()}, ROUNDS)
        rates = {name: runs * STEPS / taken for name, taken in seconds.items()}
        peer = {"DBOS": rates.pop("DBOS")} if "DBOS" in rates else {}
        for label, rate in rates.items():
            yield f"workflow steps/s, {runs} run(s), {label}", {"ours": rate, **peer}
    yield "bare one-row commits/s from Python", {"1 client": bare_commits_a_second(bench.database_url)}


def workflow_commands(bench):
    product = Product(bench.up)
    product.open_shop()
    our_seconds(product, ORDER, 1)
    for runs in (1, 4):
        seconds = our_seconds(product, ORDER, runs)
        yield f"workflow steps/s, {runs} run(s), each placing an order", {"ours": runs * STEPS / seconds}
