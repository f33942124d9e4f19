"""Composer turns against a scripted model: our own time to the card, and many turns waiting in one worker."""

import json
import os
import re
import subprocess
import threading
import time
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median, quantiles

from websockets.sync.client import connect

from tests.benchmarks import database
from tests.benchmarks.timing import Connection, in_turns, median_seconds, seconds_of
from tests.benchmarks.wide import browser_of
from tests.support.composer import APPROVE, ORDER, restock, to_card
from tests.support.model import ScriptedModel, call, say
from tests.support.program import Api, Room, example

CONCURRENT_TURNS = 200
PLACE_ORDER = json.dumps(example("place-order.json"))

_numbers = count()


def _new_draft():
    """The order under new names each time, so that no compilation or parse is left from an earlier turn."""
    number = next(_numbers)
    renamed = re.sub(r'(\$|"name": ")(order|line|product|placed)\b', rf"\1\2_{number}", PLACE_ORDER)
    return json.loads(renamed) | {"name": f"Order {number}"}


class _Composer:
    """A shop whose composer has an instant model, through each way in."""

    def __init__(self, bench):
        self.model = bench.cleanup.enter_context(ScriptedModel())
        self.model.respond = lambda request: to_card(_new_draft(), ORDER)
        root, name = Api(bench.up.url), f"scripted-{next(_numbers)}"
        entry = {"name": name, "provider": "openai", "model": name, "base_url": self.model.base_url}
        root.post("/root/model-catalog/models", entry)
        root.put("/root/model-catalog/job-models/custom_table_command_composer", {"model": name})
        self.room = Room(root.new_user())
        self.room.open_shop(products=1, stock=10)
        self.room.insert("Products", [{"SKU": "A1", "Stock": 10, "Unit price": "2.50"}])
        self.url = f"{self.room.url}/commands/composer"
        self.connection = Connection(bench.up.url, self.room.api.token)

    def start(self, client_id, **said):
        return json.loads(self.connection.send("POST", f"{self.url}/chat", {"client_id": client_id, **said}))

    def status(self, handle):
        turn = json.loads(self.connection.send("GET", f"{handle['poll_path']}&wait_seconds=60"))
        return turn["result"]["status"] if turn["result"] else turn["state"]

    def reach_card(self):
        client_id = f"tab-{next(_numbers)}"
        assert self.status(self.start(client_id, message="Place an order")) == "awaiting_approval"
        return client_id

    def approve(self, client_id):
        assert self.status(self.start(client_id, resume=APPROVE)) == "saved"

    @contextmanager
    def socket(self):
        """On the chat page's thread. Gives a function that sends a frame and waits for an event."""
        api = self.room.api
        signature = api.post(f"/private/get_signature/{self.room.id}", {})["signature"]
        address = f"{api.url.replace('http', 'ws')}/ws/custom-tables/composer?signature={signature}&client_id=web"
        with connect(address, proxy=None) as socket:

            def send(frame, until):
                socket.send(json.dumps(frame))
                while json.loads(socket.recv(60))["event"] != until:
                    pass

            yield send


def _milliseconds(work, times):
    return [seconds_of(work) * 1000 for _ in range(times)]


def _langgraph(bench, steps=10):
    """Where LANGGRAPH_PYTHON names an interpreter that has it: measures one step on the same model, in ms."""
    if not (python := os.environ.get("LANGGRAPH_PYTHON")):
        print("LangGraph is left out: LANGGRAPH_PYTHON is not set.")
        return {}
    model = bench.cleanup.enter_context(ScriptedModel())
    model.respond = lambda body: call("note", {"text": "a"}) if len(body["messages"]) < 2 * steps - 1 else say("ok")
    arguments = [database.new_database(bench.database_url, "langgraph"), model.base_url, str(steps)]
    command = [python, "-I", Path(__file__).with_name("langgraph_agent.py"), *arguments]
    environment = {**os.environ, "LANGSMITH_TRACING": "false"}
    return {"LangGraph": lambda: float(subprocess.check_output(command, env=environment))}


def time_to_card(bench):
    """Ours has the web process, the queue and a streamed reply. LangGraph runs in its caller and streams nothing."""
    composer, waiting = _Composer(bench), []

    def over_rest():
        return median_seconds(lambda: waiting.append(composer.reach_card()), 20, warm_up=3) * 1000

    yield "message to card, ms, beside one step of an agent", in_turns({"ours": over_rest} | _langgraph(bench))
    page, to_frame, to_html = browser_of(composer.room.api), [], []
    with composer.socket() as send:
        for _ in range(30):
            to_frame.append(seconds_of(lambda: send({"message": "Place an order"}, "approval_required")))
            to_html.append(to_frame[-1] + seconds_of(lambda: page(f"/rooms/{composer.room.id}/chat/web/transcript")))
            send({"action": "delete_thread"}, "thread_deleted")
    yield "message to card on the socket, ms", {"ours": median(to_frame) * 1000}
    yield "message to the chat page's card, ms", {"ours": median(to_html) * 1000}
    yield "approval to saved, ms", {"ours": median_seconds(lambda: composer.approve(waiting.pop()), 20) * 1000}


def assistant(bench):
    """Beside the composer's time to its card. Each query and each set of steps is new, so that no cache answers."""
    composer = _Composer(bench)
    composer.room.add_command(restock())
    composer.room.insert("Products", [{"SKU": f"B{n}", "Stock": n, "Unit price": "1.00"} for n in range(1000)])

    def question(n):
        totals = [{"name": "Value", "value": f"sum(map($rows, $item.Stock * $item.[Unit price])) + {n}"}]
        groups = [{"name": "Price", "value": "$row.[Unit price]"}]
        return call(
            "ask", {"query": {"from": "Products", "where": "$row.SKU != 'B7'", "group_by": groups, "select": totals}}
        )

    def command(n):
        return call("run_command", {"command": "Restock", "inputs": {"sku": "A1", "qty": n}})

    def once(n):
        values = {"Stock": f"$row.Stock + {n}"}
        step = {"kind": "update", "table": "Products", "where": "$row.SKU = 'A1'", "values": values}
        return call("run_once", {"steps": [step]})

    def timed(reply, mode):
        def turn():
            path = composer.start(f"tab-{next(_numbers)}", message="Go on", mode=mode)["poll_path"]
            result = json.loads(composer.connection.send("GET", f"{path}&wait_seconds=60"))["result"]
            shown = result["pending_approval"] or result["answers"][0]
            assert not (shown.get("refusal") or shown.get("error")), shown

        composer.model.respond = lambda request: reply(next(_numbers))
        return median_seconds(turn, 15, warm_up=2) * 1000

    kinds = {"an answer": question, "a command's form": command, "a one-off change": once}
    sides = {name: partial(timed, reply, "assistant") for name, reply in kinds.items()}
    figures = in_turns({"composer": partial(timed, lambda n: to_card(_new_draft(), ORDER), "composer"), **sides})
    for name in kinds:
        yield f"message to {name}, ms", {"ours": figures[name], "the composer": figures["composer"]}


def large_room(bench):
    composer = _Composer(bench)
    for number in range(497):
        columns = [{"name": f"C{n}", "type": "text"} for n in range(10)]
        composer.room.add_table({"name": f"Archive {number}", "columns": columns})
        composer.room.add_command(restock(f"Restock shelf {number}"))
    steady = median_seconds(composer.reach_card, 25)
    after_saves = []
    for _ in range(9):
        composer.approve(composer.reach_card())
        after_saves.append(seconds_of(composer.reach_card))
    figures = {"ours": steady * 1000, "just after a save": median(after_saves) * 1000}
    yield "message to card among 500 tables and 500 commands, ms", figures


def long_thread(bench):
    composer = _Composer(bench)
    composer.model.respond = lambda request: say("An answer of an ordinary length. " * 10)
    page = browser_of(composer.room.api)
    reads = {
        "history": lambda: composer.connection.send("GET", f"{composer.url}/history?client_id=web"),
        "chat page": lambda: page(f"/rooms/{composer.room.id}"),
    }
    for messages, turns in ((50, 25), (500, 225)):
        taken = _milliseconds(lambda: composer.status(composer.start("web", message="A question. " * 10)), turns)
        # The prompt grows and is halved again about every 25 turns.
        yield f"a turn in a thread of {messages} messages, ms", {"ours": median(taken[-25:])}
        for name, read in reads.items():
            yield f"the {name} of {messages} messages, ms", {"ours": median_seconds(read, 9) * 1000}


def waiting_turns(bench):
    composer, answer = _Composer(bench), threading.Event()
    model, room = composer.model, composer.room
    model.respond = lambda request: to_card(_new_draft(), ORDER, gate=answer)
    worker = bench.up.part("worker")

    def rest_latency():
        taken = _milliseconds(lambda: room.api.get(f"{room.table_url('Products')}/records"), 300)
        return {"ours": median(taken), "p99": quantiles(taken, n=100)[-1]}

    def megabytes():
        return {"ours": worker.memory_info().rss / 2**20}

    yield "a page of records at rest, ms", rest_latency()
    yield "worker at rest, MB (RSS)", megabytes()
    handles = [composer.start(f"tab-{number}", message="Place an order") for number in range(CONCURRENT_TURNS)]
    model.wait_for(CONCURRENT_TURNS, 120)
    # Longer than a lease, so that each turn has had to renew its own.
    time.sleep(15)
    yield f"a page of records beside {CONCURRENT_TURNS} waiting turns, ms", rest_latency()
    yield f"worker with {CONCURRENT_TURNS} waiting turns, MB (RSS)", megabytes()
    answer.set()
    started = time.perf_counter()
    yield "a page of records while they all finish, ms", rest_latency()
    assert {composer.status(handle) for handle in handles} == {"awaiting_approval"}
    yield "turns/s when all are answered at once", {"ours": CONCURRENT_TURNS / (time.perf_counter() - started)}
    yield "worker afterwards, MB (RSS)", megabytes()
