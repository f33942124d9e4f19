"""A durable chain of trivial steps through `/api/chat` and the worker, beside DBOS in its own process.

DBOS is measured where DBOS_PYTHON names an interpreter that has it installed.
"""

import os
import statistics
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import orjson

from tests.benchmarks import database
from tests.benchmarks.timing import seconds_of

STEPS = 1000
ROUNDS = 3
CHAINS = {
    "steps share commits": "type: transform\n    parameters: {op: trim}",
    "a commit a step": "type: checkpoint",
}


def chain(step):
    """Named anew each time, so that no run finds its YAML already parsed."""
    steps = "".join(f"  - id: step_{number}\n    {step}\n" for number in range(STEPS))
    return orjson.dumps({"prompt": "x", "workflowYamls": [f"name: chain {uuid.uuid4()}\nsteps:\n{steps}"]})


def our_seconds(product, step, runs):
    def run(body):
        stream = product.connect().send("POST", "/api/chat", body)
        assert stream.count(b'"STEP_FINISHED"') == STEPS
        assert b'"RUN_FINISHED"' in stream[-300:]

    bodies = [chain(step) for _ in range(runs)]
    with ThreadPoolExecutor(runs) as pool:
        return seconds_of(lambda: list(pool.map(run, bodies)))


def dbos_seconds(url, runs):
    command = [os.environ["DBOS_PYTHON"], Path(__file__).with_name("dbos_chain.py"), url, str(STEPS), str(runs)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return float(result.stdout)


def workflows(bench):
    dbos_url = os.environ.get("DBOS_PYTHON") and database.new_database(bench.database_url, "dbos")
    if not dbos_url:
        print("DBOS is left out: DBOS_PYTHON is not set.")
    for step in CHAINS.values():
        our_seconds(bench.product, step, 1)
    for runs in (1, 16):
        ours, theirs = {label: [] for label in CHAINS}, []
        for _ in range(ROUNDS):
            for label, step in CHAINS.items():
                ours[label].append(our_seconds(bench.product, step, runs))
            if dbos_url:
                theirs.append(dbos_seconds(dbos_url, runs))
        peer = {"DBOS": runs * STEPS / statistics.median(theirs)} if theirs else {}
        for label, seconds in ours.items():
            yield (
                f"workflow steps/s, {runs} run(s), {label}",
                {"ours": runs * STEPS / statistics.median(seconds), **peer},
            )
