"""One run: start everything, keep the clients at work through the faults, and let it settle."""

import shutil
import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import count

from config.local.binaries import cache_directory
from tests.chaos.bank import MODEL_TIMED_OUT, Bank
from tests.chaos.clients.access import Intern, Keeper, RuleChange
from tests.chaos.clients.banking import Teller
from tests.chaos.clients.base import Ledger
from tests.chaos.clients.chatting import Talker
from tests.chaos.clients.feed import Follower
from tests.chaos.clients.planning import Planner
from tests.chaos.clients.public import Stranger
from tests.chaos.clients.workflows import Runner
from tests.chaos.faults import Faults
from tests.chaos.full_disk import DISK_BYTES, FullDisk
from tests.chaos.neighbours import UnreliableMailServer, UnreliableModel, UnreliableReceiver
from tests.chaos.office import Sight
from tests.support.disks import Disk, can_mount, on_small_disks
from tests.support.program import PROGRAM, Up
from tests.support.smtp import hold_port

# For each kind of work: who does it, how many of them there are, and the seconds that each rests between two.
CLIENTS = {
    "transfer": (Teller, 2, 0.8),
    "order": (Teller, 1, 0.8),
    "batch": (Teller, 1, 3),
    "payout": (Teller, 1, 1),
    "turn": (Talker, 2, 2),
    "card": (Talker, 2, 2),
    "workflow": (Runner, 2, 1),
    "plan": (Planner, 1, 3),
    "rule": (Keeper, 1, 3),
    "reading": (Intern, 1, 2),
    "webhook": (Stranger, 1, 1),
    "form": (Stranger, 1, 2),
}
FOLLOWER_REST_SECONDS = 0.4
# Past the deadlines of a webhook, a mail and the workflow's model step.
HANG_SECONDS = 22
# Longer than the longest pause between two attempts at a mail.
SETTLE_SECONDS = 330


class Trial(ExitStack):
    def __init__(self, folder, seed, hang_seconds=HANG_SECONDS, spared=()):
        super().__init__()
        self.seed, self.ledger, self._clients = seed, Ledger(), count()
        self.ledger.rule_changes.append(RuleChange(Sight(), sent=0, acknowledged=0))
        with ExitStack() as self._started:
            model = self._started.enter_context(UnreliableModel(hang_seconds))
            self.receiver = self._started.enter_context(UnreliableReceiver(hang_seconds))
            mail_port = self._started.enter_context(hold_port())
            self.mail = self._started.enter_context(UnreliableMailServer(hang_seconds, mail_port))
            disk = self._start_up(folder, model)
            self.bank = Bank(self.up, self.receiver)
            neighbours = {"model": model, "receiver": self.receiver, "mail server": self.mail}
            self.faults = Faults(self.bank, neighbours, disk and FullDisk(disk, self.client("batch")), seed, spared)
            self.follower = self.client("feed", Follower)
            self.push(self._started.pop_all())

    def _start_up(self, folder, model):
        """Gives the small disk that holds its data, where there can be one."""
        is_small = can_mount()
        up = Up(
            folder,
            *("--model", "openai:scripted", "--model-url", model.base_url),
            program=on_small_disks(folder, {"data": DISK_BYTES}, PROGRAM) if is_small else PROGRAM,
            COMPOSER_CACHE_DIR=str(cache_directory()),
            COMPOSER_ALLOWED_CALLBACK_HOSTS=self.receiver.url.removeprefix("http://"),
            COMPOSER_LOG_ERROR_TEXT="on",
            EMAIL_URL="smtp://{}:{}".format(*self.mail.address),
            COMPOSER_EMAIL_FROM="bank@example.com",
            COMPOSER_MAILS_PER_HOUR="1000000",
        )
        self.up = self._started.enter_context(up)
        if not is_small:
            return None
        disk = Disk(up, up.data, DISK_BYTES)
        up.data = disk.path
        # The disk goes when `up` stops.
        self._started.callback(shutil.copytree, disk.path / "logs", disk.inside / "logs")
        return disk

    def client(self, kind, role=None):
        client = (role or CLIENTS[kind][0])(self.bank, self.ledger, kind, f"{self.seed}-{next(self._clients)}")
        self.callback(client.http.close)
        return client

    @contextmanager
    def traffic(self, pace=1.0):
        """Clients work while the body injects faults. Afterwards all that they began has had time to finish."""
        stopping = threading.Event()
        clients = [(self.client(kind), rest) for kind, (_, many, rest) in CLIENTS.items() for _ in range(many)]
        clients.append((self.follower, FOLLOWER_REST_SECONDS))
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
        wanted = [*((kind, "done") for kind in CLIENTS), ("plan", "undone")]
        return all(told in list(self.ledger.told[kind].values()) for kind, told in wanted)

    def wait_for_deliveries(self):
        def are_made():
            return not self.bank.sql("SELECT id FROM writes_delivery WHERE status = 'pending' LIMIT 1")

        self._wait(are_made)
        self._retry_rejected_mail()
        self._wait(are_made)

    def _retry_rejected_mail(self):
        """As a manager would. Mail that failed for any other reason is left for the audit."""
        for mail in self.bank.sql("SELECT id, payload->>'subject' AS ref FROM writes_delivery WHERE status = 'failed'"):
            if mail["ref"] in self.mail.rejected:
                self.follower.insist("POST", f"{self.bank.room.url}/deliveries/{mail['id']}/retry", expect=(200, 202))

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
