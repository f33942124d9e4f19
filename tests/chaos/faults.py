"""Injecting faults. Only children of the run's own `up` are ever killed."""

import random
import time
from collections import Counter
from contextlib import suppress
from functools import partial

import psutil
from redis import RedisError

from tests.support.program import wait_for

# Each process, and what `up` calls it.
PARTS = {"web": "The web server", "worker": "The worker", "valkey": "Valkey", "postgres": "PostgreSQL"}
RECOVERY_SECONDS = 180
OVERLAP_CHANCE = 0.25
LONGEST_FULL_SECONDS = 3


class Faults:
    def __init__(self, bank, neighbours, full_disk, seed, spared=()):
        self.bank, self.up, self.neighbours = bank, bank.up, neighbours
        self.full_disk = full_disk
        self.random = random.Random(f"faults {seed}")
        self.kills, self.excused = Counter(), Counter()
        self._deaths_before_filling = None
        self.flushes = self.fillings = 0
        self.outages = {
            **{f"kill {part}": partial(self.kill, part) for part in PARTS if part not in spared},
            "empty valkey": self.empty_valkey,
            **({"full disk": self.fill_disk} if full_disk else {}),
        }
        self.kinds = self.outages | {
            f"{name} {mishap}": partial(server.planned.append, mishap)
            for name, server in neighbours.items()
            for mishap in server.mishaps
        }
        self.deck = []

    def inject_next(self, pause):
        """Kinds are dealt from a shuffled deck, so each comes as often. Some strike before the last has healed.

        A neighbour's mishap waits for the next request that it can spoil, so nothing waits for it here.
        """
        self.deck = self.deck or self.random.sample(list(self.kinds), len(self.kinds))
        kind = self.deck.pop()
        if kind in self.outages:
            if self.random.random() > OVERLAP_CHANCE:
                self.wait_for_recovery()
            time.sleep(self.random.uniform(0, 2 * pause))
        self.kinds[kind]()
        return kind

    def kill(self, part):
        child = wait_for(partial(self.up.part, part), RECOVERY_SECONDS)
        child.kill()
        self.kills[part] += 1
        wait_for(lambda: not child.is_running() or _is_zombie(child), RECOVERY_SECONDS)

    def empty_valkey(self):
        def flushed():
            with suppress(RedisError), self.bank.valkey() as valkey:
                return valkey.flushall()

        wait_for(flushed, RECOVERY_SECONDS)
        self.flushes += 1

    def unexplained_deaths(self, part):
        restarts = self.up.log.read_text().count(f"{PARTS[part]} stopped; starting it again")
        return restarts - self.kills[part] - self.excused[part]

    def fill_disk(self):
        if self._deaths_before_filling is None:
            self._deaths_before_filling = self.unexplained_deaths("postgres")
        self.full_disk.strike(self.random.uniform(0, LONGEST_FULL_SECONDS))
        self.fillings += 1

    def wait_for_recovery(self):
        def recovered():
            if self.up.healthy() and self.worker_is_heard():
                return True
            time.sleep(0.2)
            return False

        wait_for(recovered, RECOVERY_SECONDS)
        if self._deaths_before_filling is not None:
            # PostgreSQL stops by itself when its log has no room.
            self.excused["postgres"] += max(0, self.unexplained_deaths("postgres") - self._deaths_before_filling)
            self._deaths_before_filling = None

    def worker_is_heard(self):
        """The health check goes on trusting a dead worker's last heartbeat for some seconds."""
        worker = self.up.part("worker")
        with suppress(RedisError), self.bank.valkey() as valkey:
            return worker and str(worker.pid).encode() in [
                valkey.hget(key, "pid") for key in valkey.smembers("rq:workers")
            ]
        return False

    def wait_until_all_struck(self):
        if self.full_disk:
            self.full_disk.wait_until_freed()
        self.wait_for_recovery()
        wait_for(lambda: not any(server.planned for server in self.neighbours.values()), RECOVERY_SECONDS)

    def struck(self):
        """A neighbour's mishap counts only once it has spoiled a request."""
        mishaps = {
            f"{name} {mishap}": times
            for name, server in self.neighbours.items()
            for mishap, times in server.happened.items()
        }
        return {
            **{f"kill {part}": times for part, times in self.kills.items()},
            "empty valkey": self.flushes,
            **({"full disk": self.fillings} if self.fillings else {}),
            **mishaps,
        }


def _is_zombie(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
