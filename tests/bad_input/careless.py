"""What careless people and programs send, and the forms that a page offers them."""

from html.parser import HTMLParser

TEXTS = [
    "",
    " ",
    "\0",
    "-1",
    "²",
    "9" * 19,
    "9" * 5000,
    "1e999999999",
    "NaN",
    "0001-01-01T00:00+23:59",
    "http://[",
    "a\r\nb",
    "%s {0} '\"\\",
    "𠮷" * 3000,
    "[" * 5000,
    "(" * 3000,
    "null",
    '"\\ud800"',
    '{"a": 1e999999999}',
    "[[], {}, 1]",
]
"""None is an address that could be contacted."""

RAW_JSON = [
    *(b'"\\u0000"', b'"\\ud800"', b'"\xff"', b"9" * 19, b"9" * 5000, b"1e999999999", b"-1e-999999999", b"-1", b"NaN"),
    *(b"[" * 60 + b"]" * 60, b"[" * 5000, b'{"":' * 55 + b"1" + b"}" * 55, b"null", b"true", b"[null]", b"{}"),
    *(b'"%b"' % text.encode() for text in ("²", "𠮷" * 3000, "http://[", "(" * 3000, "")),
]

FILE_NAMES = ["", "..", "../../x.csv", "a\0.csv", "𠮷" * 300 + ".csv", 'a"b\\.xlsx', ".csv", "%s.zip", "a\u202e.json"]
FILE_CONTENTS = [b"", b"\0", b"A\n\0\n", b"A\n\xed\xa0\x80\n", b"A\n" + b"9" * 5000, b"[" * 5000, b"PK\x03\x04", b"{}"]


class Forms(HTMLParser):
    """Each form's address, and what a browser would send if nobody touched it."""

    def __init__(self, html, address):
        super().__init__()
        self.address, self.found, self.fields, self.open_name = address, [], {}, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.fields = {}
            method = "post" if "hx-post" in given or given.get("method") == "post" else "get"
            self.found.append((method, given.get(f"hx-{method}") or given.get("action") or self.address, self.fields))
        elif tag in ("input", "select", "textarea") and given.get("name"):
            self.open_name = given["name"] if tag != "input" else None
            self.fields.setdefault(given["name"], given.get("value") or ("1" if "required" in given else ""))
        elif tag == "option" and self.open_name and ("selected" in given or self.fields[self.open_name] in ("", "1")):
            self.fields[self.open_name] = given.get("value") or ""

    def handle_data(self, data):
        if self.open_name and self.lasttag == "textarea" and data.strip():
            self.fields[self.open_name] = data

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open_name = None
