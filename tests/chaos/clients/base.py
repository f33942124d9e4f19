"""What every client does, and a ledger of what they were told."""

import random
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import httpx

from tests.support.program import PASSWORD

PATIENCE_SECONDS = 300
RETRY_SECONDS = 0.5
STRANGER = object()


@dataclass
class Ledger:
    """`told[kind][ref]` is "done", "refused", "undone", or "unknown" where the client never heard."""

    told: dict = field(default_factory=lambda: defaultdict(dict))
    ordered: dict = field(default_factory=dict)
    approved: set = field(default_factory=set)
    rule_changes: list = field(default_factory=list)
    readings: list = field(default_factory=list)
    fillings: list = field(default_factory=list)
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
        self.number, self.sent_at = 0, None
        self.http = httpx.Client(base_url=bank.up.url, timeout=90, trust_env=False, verify=False)

    def keep_working(self, pause, stopping):
        while not stopping.wait(self.random.uniform(0, 2 * pause)):
            self.work()

    def next_ref(self):
        self.number += 1
        return f"{self.kind}-{self.seed}-{self.number}"

    def work(self):
        ref = self.next_ref()
        self.ledger.told[self.kind][ref] = "unknown"
        try:
            self.ledger.told[self.kind][ref] = getattr(self, self.kind)(ref)
        except Exception as error:
            self.ledger.surprises.append(f"{ref}: {error!r}")
            print(self.ledger.surprises[-1], flush=True)

    def try_once(self, method, path, body=None, *, expect=(200,), by=None, headers=None, stream=False, data=None):
        """The response, or None after a broken connection or a 503."""
        person = by or self.bank.clerk
        credential = {} if person is STRANGER else {"Authorization": f"Bearer {person.token}"}
        request = self.http.build_request(method, path, json=body, data=data, headers=credential | (headers or {}))
        self.sent_at = time.monotonic()
        with suppress(httpx.TransportError):
            response = self.http.send(request, stream=stream)
            if response.status_code in expect:
                return response
            response.read()
            if response.status_code == 401 and credential:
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
        return self.submit(path, body, expect=expect, headers={"Idempotency-Key": ref})

    def submit(self, path, body=None, **options):
        """One client in five does not ask again, so its write must be wholly there or not at all."""
        send = self.try_once if self.number > 1 and self.random.random() < 0.2 else self.insist
        response = send("POST", path, body, **options)
        return "unknown" if response is None else "done" if response.is_success else "refused"
