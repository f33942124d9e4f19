"""A client of the feed, and writers whose transactions stay open."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connections, transaction

from tests.support.tables import ok


class Follower:
    def __init__(self, cast, person):
        self.url, self.person = f"{cast.url}/changes", person
        self.start_now()

    def start_now(self):
        page = ok(self.person.get(self.url, {"cursor": "now"}))
        assert page["items"] == []
        self.cursor = page["cursor"]

    def ask(self, limit=100):
        response = self.person.get(self.url, {"cursor": self.cursor, "limit": limit})
        if response.status_code == 200:
            self.cursor = response.json()["cursor"]
        return response

    def items(self, limit=100):
        found = []
        while page := ok(self.ask(limit))["items"]:
            assert len(page) <= limit
            found += page
        return found

    def told(self, limit=100):
        return [(item["op"], item["table"], item["record_id"]) for item in self.items(limit)]


class Lane:
    """A thread with a connection of its own. Between `begin` and `end`, all that it does is one transaction."""

    def __init__(self):
        self.thread, self.transaction = ThreadPoolExecutor(1), None

    def do(self, work):
        return self.thread.submit(work).result()

    def begin(self):
        self.transaction = transaction.atomic()
        self.do(self.transaction.__enter__)

    def end(self, commit=True):
        error = () if commit else (RuntimeError, RuntimeError(), None)
        ending, self.transaction = self.transaction, None
        self.do(lambda: ending.__exit__(*error or (None, None, None)))

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        if self.transaction:
            self.end(commit=False)
        self.do(connections.close_all)
        self.thread.shutdown()
