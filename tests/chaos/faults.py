"""Injecting faults. Only children of the run's own `up` are ever killed."""

import random
import time
from collections import Counter
from contextlib import suppress
from functools import partial

import psutil
from redis import RedisError

from tests.chaos.neighbours import MISHAPS
from tests.support.program import wait_for

PARTS = ("web", "worker", "valkey", "postgres")
RECOVERY_SECONDS = 180
OVERLAP_CHANCE = 0.25


class Faults:
    def __init__(self, bank, neighbours, seed, spared=()):
        self.bank, self.up, self.neighbours = bank, bank.up, neighbours
        self.random = random.Random(f"faults {seed}")
        self.kills = Counter()
        self.flushes = 0
        self.kinds = {
            **{f"kill {part}": partial(self.kill, part) for part in PARTS if part not in spared},
            "empty valkey": self.empty_valkey,
            **{
                f"{name} {mishap}": partial(server.planned.append, mishap)
                for name, server in neighbours.items()
                for mishap in MISHAPS
            },
        }
        self.deck = []

    def inject_next(self, pause):
        """Kinds are dealt from a shuffled deck, so each comes as often. Some strike before the last has healed."""
        self.deck = self.deck or self.random.sample(list(self.kinds), len(self.kinds))
        kind = self.deck.pop()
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

    def wait_for_recovery(self):
        def recovered():
            if self.up.healthy() and self.worker_is_heard():
                return True
            time.sleep(0.2)
            return False

        wait_for(recovered, RECOVERY_SECONDS)

    def worker_is_heard(self):
        """The health check goes on trusting a dead worker's last heartbeat for some seconds."""
        worker = self.up.part("worker")
        with suppress(RedisError), self.bank.valkey() as valkey:
            return worker and str(worker.pid).encode() in [
                valkey.hget(key, "pid") for key in valkey.smembers("rq:workers")
            ]
        return False

    def wait_until_all_struck(self):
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
            **mishaps,
        }


def _is_zombie(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
