"""A client that copies the bank from the change feed alone, while the others write."""

from tests.chaos.clients.base import Client
from tests.support.mirror import Mirror


class Follower(Client):
    def __init__(self, bank, ledger, kind, seed):
        super().__init__(bank, ledger, kind, seed)
        self.mirror, self.cursor, self.items = Mirror(), "", 0

    def work(self):
        """Catches up, in pages that often end inside a run."""
        try:
            while self._take_page(self.random.choice((2, 30, 500))):
                pass
        except Exception as error:
            self.ledger.surprises.append(f"the feed: {error!r}")

    def _take_page(self, limit):
        page = self.insist("GET", f"{self.bank.room.url}/changes?limit={limit}&cursor={self.cursor}").json()
        self.mirror.apply(page["items"])
        self.cursor, self.items = page["cursor"], self.items + len(page["items"])
        return len(page["items"]) == limit
