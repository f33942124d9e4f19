"""Clients that use the bank as a careful integrator would, and a ledger of what they were told."""

import json
import random
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import httpx

from tests.chaos.bank import MODEL_TIMED_OUT, PRODUCTS, WORKFLOW
from tests.support.program import PASSWORD

PATIENCE_SECONDS = 300
RETRY_SECONDS = 0.3
# Enough for the log to keep them as a range.
BATCH_ROWS = 101


@dataclass
class Ledger:
    """`told[kind][ref]` is "done", "refused", or "unknown" where the client never heard."""

    told: dict = field(default_factory=lambda: defaultdict(dict))
    ordered: dict = field(default_factory=dict)
    approved: set = field(default_factory=set)
    surprises: list = field(default_factory=list)
    repeats: int = 0


class Surprise(Exception):
    """An answer that no fault excuses, or none at all."""


def patiently(what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(RETRY_SECONDS)
    raise Surprise(f"gave up on {what}")


class Client:
    """Does one kind of work, which names one of its methods, over and over."""

    def __init__(self, bank, ledger, kind, seed):
        self.bank, self.ledger, self.kind, self.seed = bank, ledger, kind, seed
        self.random = random.Random(f"{kind} {seed}")
        self.numbers = count(1)
        self.http = httpx.Client(base_url=bank.up.url, timeout=90, trust_env=False)

    def keep_working(self, pause, stopping):
        while not stopping.wait(self.random.uniform(0, 2 * pause)):
            self.work()

    def work(self):
        ref = f"{self.kind}-{self.seed}-{next(self.numbers)}"
        self.ledger.told[self.kind][ref] = "unknown"
        try:
            self.ledger.told[self.kind][ref] = getattr(self, self.kind)(ref)
        except Exception as error:
            self.ledger.surprises.append(f"{ref}: {error!r}")
            print(self.ledger.surprises[-1], flush=True)

    def try_once(self, method, path, body=None, *, expect=(200,), by=None, headers=None, stream=False):
        """The response, or None after a broken connection or a 503."""
        person = by or self.bank.clerk
        headers = {"Authorization": f"Bearer {person.token}", **(headers or {})}
        with suppress(httpx.TransportError):
            response = self.http.send(self.http.build_request(method, path, json=body, headers=headers), stream=stream)
            if response.status_code in expect:
                return response
            response.read()
            if response.status_code == 401:
                self.sign_in_again(person)
            elif response.status_code != 503:
                raise Surprise(f"{method} {path}: {response.status_code} {response.text[:300]}")
        self.ledger.repeats += 1
        return None

    def sign_in_again(self, person):
        answer = self.http.post("/public/auth/token", json={"username": person.username, "password": PASSWORD})
        if answer.is_success:
            person.token = answer.json()["access"]
            person.http.headers["Authorization"] = f"Bearer {person.token}"

    def insist(self, method, path, body=None, **options):
        for _ in patiently(f"{method} {path}"):
            if response := self.try_once(method, path, body, **options):
                return response
        return None

    def write(self, path, body, ref, expect):
        """One client in five does not ask again, so its write must be wholly there or not at all."""
        send = self.try_once if self.random.random() < 0.2 else self.insist
        response = send("POST", path, body, expect=expect, headers={"Idempotency-Key": ref})
        return "unknown" if response is None else "done" if response.is_success else "refused"

    def movement(self, ref):
        source, target = self.random.sample(self.bank.account_ids, 2)
        amount = str(self.random.randint(1, 50_000) / 100)
        return {"inputs": {"ref": ref, "from": source, "to": target, "amount": amount}}

    def transfer(self, ref):
        return self.write(self.bank.paths["transfer"], self.movement(ref), ref, (200, 409))

    def order(self, ref):
        skus = self.random.sample(range(1, PRODUCTS + 1), self.random.randint(1, PRODUCTS))
        lines = [{"sku": f"S{sku}", "qty": self.random.randint(1, 3)} for sku in skus]
        if self.random.random() < 0.15:
            lines[-1]["qty"] = 10**9
        self.ledger.ordered[ref] = len(lines)
        return self.write(self.bank.paths["order"], {"inputs": {"customer": ref, "lines": lines}}, ref, (200, 409))

    def batch(self, ref):
        body = {"records": [{"values": {"Ref": ref}}] * BATCH_ROWS}
        return self.write(f"{self.bank.room.table_url('Batches')}/records/bulk", body, ref, (201,))

    def payout(self, ref):
        key = {"Idempotency-Key": ref}
        asked = self.insist("POST", self.bank.paths["payout"], self.movement(ref), expect=(200, 202, 409), headers=key)
        if asked.status_code != 202:
            return "done" if asked.is_success else "refused"
        run = f"{self.bank.room.url}/runs/{asked.json()['run_id']}"
        decision = "approve" if self.random.random() < 0.8 else "reject"
        if decision == "approve":
            self.ledger.approved.add(ref)
        time.sleep(self.random.random())
        answer = self.insist("POST", f"{run}/{decision}", {}, expect=(200, 409), by=self.bank.approver)
        status = (answer if answer.is_success else self.insist("GET", run)).json()["status"]
        return {"succeeded": "done", "failed": "refused", "rejected": "refused"}[status]

    def turn(self, ref):
        """Ask until there is a card. Approve one in three until it is saved, and drop the other threads."""
        composer = f"{self.bank.room.url}/commands/composer"

        def take_turn(**said):
            self.insist("POST", f"{composer}/chat", {"client_id": ref, **said}, expect=(202, 409))
            for _ in patiently(f"the turn of {ref}"):
                turn = self.insist("GET", f"{composer}/turn?client_id={ref}&wait_seconds=20").json()
                if turn["state"] != "running":
                    return turn["result"] and turn["result"]["status"]
            return None

        def has_card():
            return self.insist("GET", f"{composer}/history?client_id={ref}").json()["pending_approval"]

        for _ in patiently(f"a card for {ref}"):
            status = take_turn(message=ref)
            if has_card():
                break
            if status == "awaiting_approval":
                raise Surprise("the card that was shown is gone")
        if self.random.random() < 2 / 3:
            self.insist("DELETE", f"{composer}/thread?client_id={ref}", expect=(200, 204))
            return "refused"
        for _ in patiently(f"the save of {ref}"):
            if take_turn(resume={"decision": "approve"}) == "saved" or not has_card():
                break
        return "done"

    def workflow(self, ref):
        """Follow a run to its end, going on from the last frame whenever the stream breaks."""
        body = {"prompt": ref, "workflowYamls": [WORKFLOW], "chatroomId": self.bank.room.id}
        response, run_id, last_id = self.try_once("POST", "/api/chat", body, stream=True), None, 0
        for _ in patiently(f"the run of {ref}"):
            for number, frame in frames_of(response):
                if number != last_id + 1 or (frame["type"] == "RUN_ERROR" and frame["message"] != MODEL_TIMED_OUT):
                    raise Surprise(f"after frame {last_id} came {number}: {frame}")
                run_id, last_id = run_id or frame["runId"], number
                if frame["type"] == "HUMAN_INPUT_REQUEST":
                    self.resume(run_id)
                if frame["type"] == "RUN_ERROR":
                    self.retry(run_id)
                if frame["type"] == "RUN_FINISHED":
                    return "done"
            if run_id is None:
                break
            after = {"Last-Event-ID": str(last_id)}
            response = self.try_once("GET", f"/api/actors/{run_id}/events", headers=after, stream=True)
        return "unknown"

    def resume(self, run_id):
        answer = {"actorId": run_id, "runId": run_id, "stepId": "ask", "approved": True}
        self.insist("POST", "/api/workflows/resume", answer, expect=(200, 409))

    def retry(self, run_id):
        """A timeout passes by a step's own `retry`, and ends the run."""
        self.insist("POST", "/api/workflows/retry", {"actorId": run_id, "runId": run_id}, expect=(200, 409))


def frames_of(response):
    """Numbered frames, until the stream ends, breaks or says that it has been quiet."""
    if response is None:
        return
    try:
        with suppress(httpx.TransportError):
            for line in response.iter_lines():
                if line.startswith("id: "):
                    number = int(line[4:])
                elif line.startswith("data: "):
                    yield number, json.loads(line[6:])
                elif line.startswith(": keep-alive"):
                    return
    finally:
        response.close()
