"""One run: start everything, keep the clients at work through the faults, and let it settle."""

import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import count

from tests.chaos.bank import MODEL_TIMED_OUT, Bank
from tests.chaos.clients import Client, Ledger
from tests.chaos.faults import Faults
from tests.chaos.follower import Follower
from tests.chaos.neighbours import UnreliableModel, UnreliableReceiver
from tests.support.program import Up

# Each client's kind of work, and the seconds that it rests between two.
CLIENTS = (
    ("transfer", 0.8),
    ("transfer", 0.8),
    ("order", 0.8),
    ("batch", 3),
    ("payout", 1),
    ("turn", 2),
    ("turn", 2),
    ("workflow", 1),
    ("workflow", 1),
)
FOLLOWER_REST_SECONDS = 0.2
# Past the deadlines of a webhook and of the workflow's model step.
HANG_SECONDS = 20
SETTLE_SECONDS = 180


class Trial(ExitStack):
    def __init__(self, folder, seed, hang_seconds=HANG_SECONDS, spared=()):
        super().__init__()
        self.seed, self.ledger, self._clients = seed, Ledger(), count()
        with ExitStack() as started:
            model = started.enter_context(UnreliableModel(hang_seconds))
            self.receiver = started.enter_context(UnreliableReceiver(hang_seconds))
            pin = ("--model", "openai:scripted", "--model-url", model.base_url)
            allowed = self.receiver.url.removeprefix("http://")
            up = Up(folder, *pin, COMPOSER_ALLOWED_CALLBACK_HOSTS=allowed, COMPOSER_LOG_ERROR_TEXT="on")
            self.up = started.enter_context(up)
            self.bank = Bank(self.up, self.receiver)
            self.faults = Faults(self.bank, {"model": model, "receiver": self.receiver}, seed, spared)
            self.follower = Follower(self.bank, self.ledger, seed)
            started.callback(self.follower.http.close)
            self.push(started.pop_all())

    def client(self, kind):
        client = Client(self.bank, self.ledger, kind, f"{self.seed}-{next(self._clients)}")
        self.callback(client.http.close)
        return client

    @contextmanager
    def traffic(self, pace=1.0):
        """Clients work while the body injects faults. Afterwards all that they began has had time to finish."""
        stopping = threading.Event()
        clients = [*((self.client(kind), rest) for kind, rest in CLIENTS), (self.follower, FOLLOWER_REST_SECONDS)]
        threads = [
            threading.Thread(target=client.keep_working, args=(rest / pace, stopping), daemon=True)
            for client, rest in clients
        ]
        for thread in threads:
            thread.start()
        try:
            yield
            self.faults.wait_until_all_struck()
            self._wait(self.has_done_every_kind)
        finally:
            stopping.set()
        for thread in threads:
            thread.join()
        self._wait(self._is_at_rest)
        self.wait_for_deliveries()

    def has_done_every_kind(self):
        return all("done" in list(self.ledger.told[kind].values()) for kind, _ in CLIENTS)

    def wait_for_deliveries(self):
        self._wait(lambda: not self.bank.sql("SELECT id FROM writes_delivery WHERE status = 'pending' LIMIT 1"))

    def _is_at_rest(self):
        """Also answers the runs whose clients never learned that they had started."""
        active = self.bank.sql(
            "SELECT id, status FROM workflows_workflowrun WHERE status IN ('running', 'waiting') OR error = %s",
            MODEL_TIMED_OUT,
        )
        for run in active:
            if run["status"] == "waiting":
                self.client("workflow").resume(str(run["id"]))
            elif run["status"] == "failed":
                self.client("workflow").retry(str(run["id"]))
        return not active and not self.bank.sql("SELECT id FROM composer_turn WHERE outcome = 'running'")

    def _wait(self, condition):
        """Running out of time is no error here: the audit names what is left."""
        deadline = time.monotonic() + SETTLE_SECONDS
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.3)
