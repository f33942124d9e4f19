"""Two people with the same form open."""

import re
from html import unescape

from playwright.sync_api import expect

from tests.support.browser import session_client
from tests.support.forms import Page

HTMX = {"HX-Request": "true"}


class OpenForm:
    """The form at this address that edits something, as a browser holds it."""

    def __init__(self, person, address):
        self.client = session_client(person)
        forms = Page(self.client.get(address).text, address).forms
        self.form = next(each for each in forms if "opened" in each.fields or "whole" in each.fields)
        # A browser drops the line break that starts a text box.
        for values in self.form.fields.values():
            values[:] = [value.removeprefix("\n") for value in values]

    def text(self, name):
        return self.form.fields[name][0]

    def send(self, changes):
        return self.client.post(self.form.address, self.form.fields | changes, headers=HTMX)

    def save(self, changes):
        answer = self.send(changes)
        assert answer.status_code in (204, 302), answer.text

    def choose(self, changes, choice):
        """Saves over a conflict, and gives the values that were shown: theirs, then mine."""
        answer = self.send(changes)
        assert answer.status_code in (200, 409)
        html = answer.json()["conflicts"] if answer.status_code == 409 else answer.text
        self.save(changes | dict.fromkeys(re.findall(r'name="(choice-\w+)"', html), choice))
        return [unescape(each) for each in re.findall(r'<span class="value">(.*?)</span>', html, re.DOTALL)]


def both_open(person, address):
    return OpenForm(person, address), OpenForm(person, address)


def choose(page, label):
    dialog = page.locator("#conflicts")
    dialog.get_by_label(label).check()
    dialog.get_by_role("button", name="Keep what I chose").click()
    expect(dialog).to_be_hidden()


def lose_next_answer(page):
    """The server gets the next request that htmx sends, and the page is told that the connection broke."""
    page.evaluate("""() => document.addEventListener("htmx:beforeSend", ({ detail: { xhr } }) => {
        xhr.onload = () => {
            Object.defineProperties(xhr, { status: { value: 0 }, getResponseHeader: { value: () => null } });
            const log = console.error;
            console.error = () => {};
            xhr.onerror();
            console.error = log;
        };
    }, { once: true })""")
