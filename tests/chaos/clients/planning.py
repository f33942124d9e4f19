"""Applying plans and undoing them."""

from tests.chaos.clients.base import Client
from tests.chaos.office import plan_of


class Planner(Client):
    def plan(self, ref):
        """Two in three are undone. Half go under a key, and half rely on the preview's fingerprint applying once."""
        plans, request = f"{self.bank.office.room.url}/plans", {"plan": plan_of(ref)}
        is_keyed = self.random.random() < 0.5
        if not is_keyed:
            request["fingerprint"] = self.insist("POST", f"{plans}/preview", request).json()["fingerprint"]
        applied = self._post(plans, request, 201, is_keyed and ref)
        if not applied:
            return "unknown"
        if self.number % 3 == 2:
            return "done"
        undone = self._post(f"{plans}/{applied['id']}/undo", None, 200, is_keyed and f"undo {ref}")
        return "undone" if undone else "unknown"

    def _post(self, path, body, status, key):
        """With no key, the repeat of a request whose answer was lost is refused, and then this gives None."""
        if key:
            return self.insist("POST", path, body, expect=(status,), headers={"Idempotency-Key": key}).json()
        answer = self.try_once("POST", path, body, expect=(status,))
        answer = answer or self.insist("POST", path, body, expect=(status, 409))
        return answer.json() if answer.is_success else None
