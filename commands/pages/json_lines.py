"""Where things are in the text of a JSON document."""

import json
import re

from chatrooms.core.schemas import format_path

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\[\],:\n]|[^\s{}\[\],:"]+')


def line_of_syntax_error(text: str) -> int | None:
    try:
        json.loads(text)
    except (ValueError, RecursionError) as error:
        return getattr(error, "lineno", None)
    return None


def lines_by_path(text: str, paths: set[str]) -> dict[str, int]:
    """The line of each path in valid JSON. A path that is not there gets the line of what should hold it."""
    found = dict.fromkeys(paths, 1)
    leading: dict[str, list[str]] = {}
    for path in paths:
        for end in re.finditer(r"[.\[]|$", path):
            leading.setdefault(path[: end.start()], []).append(path)
    location: list[str | int] = []
    line, starts_member = 1, False
    for token in _TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token in ("}", "]"):
            location.pop()
            starts_member = False
        elif token == ",":
            location[-1] = location[-1] + 1 if isinstance(location[-1], int) else ""
            starts_member = True
        else:
            if starts_member:
                location[-1] = location[-1] if isinstance(location[-1], int) else json.loads(token)
                found |= dict.fromkeys(leading.get(format_path(location), ()), line)
            if starts_member := token in ("{", "["):
                location.append(0 if token == "[" else "")
    return found
