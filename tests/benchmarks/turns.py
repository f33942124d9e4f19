"""Composer turns against a scripted model: our own time to the card, and many turns waiting in one worker."""

import os
import subprocess
import threading
import time
from itertools import count
from pathlib import Path
from statistics import median, quantiles

from tests.benchmarks import database
from tests.support.composer import APPROVE, ORDER, to_card
from tests.support.model import ScriptedModel, call, say
from tests.support.program import Api, Room, example

CONCURRENT_TURNS = 200
DRAFT = example("place-order.json") | {"name": "Composed order"}

_names = count()


def _pin_scripted_model(bench):
    model = bench.cleanup.enter_context(ScriptedModel())
    root, name = Api(bench.up.url), f"scripted-{next(_names)}"
    root.post(
        "/root/model-catalog/models", {"name": name, "provider": "openai", "model": name, "base_url": model.base_url}
    )
    root.put("/root/model-catalog/job-models/custom_table_command_composer", {"model": name})
    room = Room(root.new_user())
    room.open_shop(products=1, stock=10)
    room.insert("Products", [{"SKU": "A1", "Stock": 10, "Unit price": "2.50"}])
    return model, room


def _start(room, client_id, **body):
    return room.api.post(f"{room.url}/commands/composer/chat", {"client_id": client_id, **body})


def _status(room, handle):
    turn = room.api.get(f"{handle['poll_path']}&wait_seconds=60")
    return turn["result"]["status"] if turn["result"] else turn["state"]


def _milliseconds(work, times):
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        work()
        taken.append((time.perf_counter() - started) * 1000)
    return taken


def _processor_seconds(up):
    """Counts the children that have ended too."""
    return sum(sum(process.cpu_times()[:4]) for process in up.family())


def _langgraph_step(bench, steps=10):
    """Where LANGGRAPH_PYTHON names an interpreter that has it: the milliseconds of one step on the same model."""
    if not (python := os.environ.get("LANGGRAPH_PYTHON")):
        print("LangGraph is left out: LANGGRAPH_PYTHON is not set.")
        return {}
    with ScriptedModel() as model:
        model.respond = lambda body: call("note", {"text": "a"}) if len(body["messages"]) < 2 * steps - 1 else say("ok")
        arguments = [database.new_database(bench.database_url, "langgraph"), model.base_url, str(steps)]
        command = [python, "-I", Path(__file__).with_name("langgraph_agent.py"), *arguments]
        environment = {**os.environ, "LANGSMITH_TRACING": "false"}
        return {"LangGraph": float(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)}


def time_to_card(bench):
    model, room = _pin_scripted_model(bench)
    model.respond = lambda request: to_card(DRAFT | {"name": f"Order {next(_names)}"}, ORDER)
    waiting = []

    def reach_card():
        waiting.append(f"tab-{next(_names)}")
        assert _status(room, _start(room, waiting[-1], message="Place an order")) == "awaiting_approval"

    def approve():
        assert _status(room, _start(room, waiting.pop(), resume=APPROVE)) == "saved"

    def measure(work, times):
        """With the processor time of all the product's processes, which a busy machine distorts less."""
        _milliseconds(work, 5)
        before = _processor_seconds(bench.up)
        taken = _milliseconds(work, times)
        return {"ours": median(taken), "CPU": (_processor_seconds(bench.up) - before) * 1000 / times}

    yield "message to card, ms, beside one step of an agent", measure(reach_card, 50) | _langgraph_step(bench)
    yield "approval to saved, ms", measure(approve, 20)
    for number in range(497):
        room.add_table({"name": f"Archive {number}", "columns": [{"name": f"C{n}", "type": "text"} for n in range(10)]})
    yield "message to card among 500 tables, ms", measure(reach_card, 25)


def long_thread(bench):
    model, room = _pin_scripted_model(bench)
    model.respond = lambda request: say("An answer of an ordinary length. " * 10)
    history = f"{room.url}/commands/composer/history"
    for messages, turns in ((50, 25), (500, 225)):
        taken = _milliseconds(lambda: _status(room, _start(room, "long", message="A question. " * 10)), turns)
        yield f"a turn in a thread of {messages} messages, ms", {"ours": median(taken[-10:])}
        taken = _milliseconds(lambda: room.api.get(history, client_id="long"), 10)
        yield f"the history of {messages} messages, ms", {"ours": median(taken)}


def waiting_turns(bench):
    model, room = _pin_scripted_model(bench)
    answer = threading.Event()
    model.respond = lambda request: to_card(DRAFT, ORDER, gate=answer)
    worker = bench.up.part("worker")

    def rest_latency():
        taken = _milliseconds(lambda: room.api.get(f"{room.table_url('Products')}/records"), 300)
        return {"ours": median(taken), "p99": quantiles(taken, n=100)[-1]}

    def megabytes():
        return {"ours": worker.memory_info().rss / 2**20}

    yield "a page of records at rest, ms", rest_latency()
    yield "worker at rest, MB (RSS)", megabytes()
    handles = [_start(room, f"tab-{number}", message="Place an order") for number in range(CONCURRENT_TURNS)]
    model.wait_for(CONCURRENT_TURNS, 120)
    # Longer than a lease, so that each turn has had to renew its own.
    time.sleep(15)
    yield f"a page of records beside {CONCURRENT_TURNS} waiting turns, ms", rest_latency()
    yield f"worker with {CONCURRENT_TURNS} waiting turns, MB (RSS)", megabytes()
    answer.set()
    started = time.perf_counter()
    yield "a page of records while they all finish, ms", rest_latency()
    assert {_status(room, handle) for handle in handles} == {"awaiting_approval"}
    yield "turns/s when all are answered at once", {"ours": CONCURRENT_TURNS / (time.perf_counter() - started)}
    yield "worker afterwards, MB (RSS)", megabytes()
