"""Moving money and stock."""

import time

from tests.chaos.bank import PRODUCTS
from tests.chaos.clients.base import Client

# Enough for the log to keep them as a range.
BATCH_ROWS = 101


class Teller(Client):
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
