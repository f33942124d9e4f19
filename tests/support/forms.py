"""What a page offers to send, read without a browser."""

from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import urljoin

_CONTROLS = ("input", "select", "textarea")


@dataclass
class Form:
    method: str
    address: str
    fields: dict
    """A list of values for each name: what a browser would send, with whatever is required filled in."""


class Page(HTMLParser):
    def __init__(self, html, address):
        super().__init__()
        self.address, self.links, self._targets = address, [], []
        self._fields, self._values, self._is_required = {}, None, False
        self.feed(html)

    @property
    def forms(self):
        """Each form, and each button that sends one elsewhere or stands alone."""
        return [Form(method, address, fields | own) for method, address, fields, own in self._targets]

    def handle_starttag(self, tag, attributes):
        given = {name: value or "" for name, value in attributes}
        own = {given["name"]: [given.get("value", "")]} if tag == "button" and "name" in given else {}
        if tag == "form" and given.get("method") != "dialog":
            self._fields = {}
            method = "post" if "hx-post" in given or given.get("method") == "post" else "get"
            address = urljoin(self.address, given.get(f"hx-{method}") or given.get("action", ""))
            self._targets.append((method, address, self._fields, {}))
        elif target := given.get("hx-post") or given.get("formaction"):
            self._targets.append(("post", urljoin(self.address, target), self._fields, own))
        elif link := given.get("hx-get") or given.get("href"):
            self.links.append(urljoin(self.address, link))
        elif own and self._targets and self._targets[-1][2] is self._fields:
            self._targets.append((*self._targets[-1][:3], own))
        if tag in _CONTROLS and given.get("name"):
            self._add_control(tag, given)
        elif tag == "option" and self._values is not None:
            is_open = not self._values or (self._is_required and self._values == [""])
            if is_open or "selected" in given:
                self._values[:] = [given.get("value", "")]

    def _add_control(self, tag, given):
        values, self._is_required = self._fields.setdefault(given["name"], []), "required" in given
        if given.get("type") in ("checkbox", "radio"):
            values += [given.get("value", "on")] * ("checked" in given)
        elif tag == "select":
            self._values = values
        elif given.get("type") != "file":
            values.append(given.get("value") or "1" * self._is_required)
            self._values = values if tag == "textarea" else None

    def handle_data(self, data):
        if self._values and self.lasttag == "textarea" and data.strip():
            self._values[-1] = data

    def handle_endtag(self, tag):
        if tag in _CONTROLS:
            self._values = None
        elif tag == "form":
            self._fields = {}
