"""The chat page without a browser, and the scripted replies that its tests share."""

import html
import re

from tests.support.browser import session_client
from tests.support.composer import Chat
from tests.support.forms import Page
from tests.support.model import call

STOCK = {"from": "Products", "group_by": [], "select": [{"name": "In stock", "value": "sum($rows.Stock)"}]}
EMPTY_THE_SHELF = [{"kind": "update", "table": "Products", "where": "$row.Stock > 20", "values": {"Stock": "0"}}]
CHECK = "name: Check\nsteps:\n  - {id: ask, type: human_approval, parameters: {prompt: Send the order}}\n"


def ask(query=STOCK, title="Stock in all", **more):
    return call("ask", {"query": query, "title": title, **more})


def sale(product="Chai", quantity=9, **options):
    inputs = {"product": product, "quantity": quantity}
    return call("run_command", {"command": "Sell a product", "inputs": inputs}, **options)


def once(steps=EMPTY_THE_SHELF, title="Empty the shelf"):
    return call("run_once", {"steps": steps, "title": title})


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


class ChatPage:
    """One person's conversation, sent to and read as their browser would."""

    def __init__(self, person, model=None, client_id="web"):
        self.browser, self.model, self.api = session_client(person), model, Chat(person, model, client_id)
        self.room = f"/rooms/{person.cast.room.id}"
        self.url, self.address = f"{self.room}/chat/{client_id}", f"{self.room}?chat={client_id}"

    def post(self, address, fields=None, **headers):
        response = self.browser.post(address, fields, headers={"HX-Request": "true", **headers})
        self.api.turn(wait_seconds=60)
        return response

    def say(self, message, *replies):
        self.model.script(*replies)
        assert self.post(f"{self.url}/send", {"message": message}).status_code == 204
        return self.text

    @property
    def html(self):
        response = self.browser.get(self.address)
        assert response.status_code == 200
        return response.text.split('id="chat"')[1].split('<div class="message user" id="sending"')[0]

    @property
    def text(self):
        return words(self.html.partition(">")[2])

    def form(self, ending, **having):
        """The page's last form or button that posts to such an address."""
        forms = [form for form in Page(self.html, self.address).forms if form.address.endswith(ending)]
        return [form for form in forms if all(form.fields.get(key) == [value] for key, value in having.items())][-1]

    def press(self, ending, **having):
        form = self.form(ending, **having)
        return self.post(form.address, form.fields)

    def decide(self, decision="approve"):
        assert self.press("/decide", decision=decision).status_code == 204
        return self.text
