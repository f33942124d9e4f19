"""What careless people and programs send."""

import os

SHARE = float(os.environ.get("BAD_INPUT_SHARE", "0.03"))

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
    "http://[:x",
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
    *(b'"%b"' % text.encode() for text in ("²", "𠮷" * 3000, "http://[:x", "(" * 3000, "")),
]

FILE_NAMES = ["", "..", "../../x.csv", "a\0.csv", "𠮷" * 300 + ".csv", 'a"b\\.xlsx', ".csv", "%s.zip", "a\u202e.json"]
FILE_CONTENTS = [b"", b"\0", b"A\n\0\n", b"A\n\xed\xa0\x80\n", b"A\n" + b"9" * 5000, b"[" * 5000, b"PK\x03\x04", b"{}"]


def with_a_hole(value):
    """The value once for each part of it, with that part replaced by a marker."""
    yield "HOLE"
    if isinstance(value, dict):
        yield from ({**value, key: holed} for key, part in value.items() for holed in with_a_hole(part))
    elif isinstance(value, list) and value:
        yield from ([holed, *value[1:]] for holed in with_a_hole(value[0]))
