"""Changing what the office's intern may see, and reading as the intern meanwhile."""

import math
import re
import time
from dataclasses import dataclass, replace

from tests.chaos.clients.base import Client
from tests.chaos.office import SHELVES, Sight, rules_for


@dataclass
class RuleChange:
    """It came into force at some moment between these two."""

    sight: Sight
    sent: float
    acknowledged: float = math.inf


@dataclass
class Reading:
    way: str
    began: float
    ended: float
    seen: set


class Intern(Client):
    cursor = ""

    def reading(self, ref):
        """Reads the cabinet in every way, and notes each of its texts that is anywhere in an answer."""
        room = self.bank.office.room
        cabinet, record = room.table_url("Cabinet"), self.random.randint(1, SHELVES)
        self._read("list", "GET", f"{cabinet}/records")
        self._read("query", "POST", f"{room.url}/query", {"query": {"from": "Cabinet"}})
        self._read("export", "GET", f"{cabinet}/export?format=csv")
        self._read("history", "GET", f"{cabinet}/records/{record}/history?limit=2", expect=(200, 404))
        page = self._read("feed", "GET", f"{room.url}/changes?cursor={self.cursor}", expect=(200, 410))
        self.cursor = page.json().get("cursor", "")
        return "done"

    def _read(self, way, *request, **options):
        """Only the attempt that was answered is timed, or an outage would excuse every rule that it spanned."""
        answer = self.insist(*request, by=self.bank.office.intern, **options)
        seen = set(re.findall(r"(?:label|secret) \d+", answer.text))
        self.ledger.readings.append(Reading(way, self.sent_at, time.monotonic(), seen))
        return answer


class Keeper(Intern):
    def rule(self, ref):
        """Changes the rules by their route, by a plan and its undo, or by a group's members, in turn."""
        office, before = self.bank.office, self.ledger.rule_changes[-1].sight
        plans = f"{office.room.url}/plans"
        moved = replace(before, shelf=before.shelf % SHELVES + 1)
        match self.number % 3:
            case 1:
                plan = {"tables": [{"name": "Cabinet", "access": rules_for(moved)}]}
                applied = self._change(moved, ref, "POST", plans, {"plan": plan})
                self._change(before, f"undo {ref}", "POST", f"{plans}/{applied['id']}/undo")
            case 2:
                members = {"user_ids": [] if before.is_trusted else [office.intern.id]}
                self._change(replace(before, is_trusted=not before.is_trusted), ref, "PATCH", office.group_url, members)
            case 0:
                self._change(moved, ref, "PUT", office.rules_url, rules_for(moved))
        return "done"

    def _change(self, sight, key, *request):
        """Afterwards it reads at once, and again when every record has changed, which gives the feed something."""
        change = RuleChange(sight, time.monotonic())
        self.ledger.rule_changes.append(change)
        answer = self.insist(*request, expect=(200, 201), headers={"Idempotency-Key": key})
        change.acknowledged = time.monotonic()
        self.reading(key)
        self.insist("POST", self.bank.office.stamp_path, {"inputs": {"ref": key}})
        self.reading(key)
        return answer.json()
