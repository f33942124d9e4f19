"""Booking with no account, by the public form and by the incoming webhook. Every third booking is sent twice."""

from tests.chaos.bank import MOST_SEATS
from tests.chaos.clients.base import STRANGER, Client, Surprise
from tests.support.forms import Page


class Stranger(Client):
    def form(self, ref):
        path = self.bank.paths["form"]
        (form,) = Page(self.insist("GET", path, by=STRANGER).text, path).forms
        return self._book(path, data=form.fields | {"inputs.ref": ref, "inputs.seats": self._seats()})

    def webhook(self, ref):
        return self._book(self.bank.paths["webhook"], {"ref": ref, "seats": self._seats()})

    def _seats(self):
        return MOST_SEATS + 1 if self.number % 5 == 0 else 1

    def _book(self, path, body=None, **options):
        times = 2 if self.number % 3 == 1 else 1
        told = {self.submit(path, body, by=STRANGER, expect=(200, 409), **options) for _ in range(times)}
        if {"done", "refused"} <= told:
            raise Surprise("one booking was both taken and refused")
        return (told - {"unknown"} or told).pop()
