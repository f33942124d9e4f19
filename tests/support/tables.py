"""Tables made and read through their routes."""

import pytest

from chatrooms.tables.snapshot import room_snapshot
from chatrooms.tables.sql import execute


def column(name, type="text", **settings):
    return {"name": name, "type": type, **settings}


def ok(response, status=200):
    assert response.status_code == status, response.content
    return response.json() if response.content else None


def refused(response, status, code):
    detail = ok(response, status)["detail"]
    assert detail["error"] == code, detail
    return detail


class Sheet:
    """One table, as its creator uses it."""

    def __init__(self, cast, name, columns, by=None, **settings):
        self.cast = cast
        self.by = by or cast.owner
        self.id = ok(self.by.post(f"{cast.url}/tables", {"name": name, "columns": columns, **settings}), 201)["id"]
        self.url = f"{cast.url}/tables/{self.id}"

    def describe(self, name):
        return next(each for each in ok(self.by.get(self.url))["columns"] if each["name"] == name)

    def column_url(self, name):
        return f"{self.url}/columns/{self.describe(name)['id']}"

    def add_column(self, name, type="text", **settings):
        return self.by.post(f"{self.url}/columns", column(name, type, **settings))

    def change(self, column_name, **patch):
        return self.by.patch(self.column_url(column_name), patch)

    def write(self, values):
        return self.by.post(f"{self.url}/records", {"values": values})

    def add(self, *rows):
        made = self.by.post(f"{self.url}/records/bulk", {"records": [{"values": row} for row in rows]})
        return [item["id"] for item in ok(made, 201)["items"]]

    def fill(self, name, values):
        return self.add(*({name: value} for value in values))

    def generate(self, count, **values):
        """Many rows at once, each value being SQL over the row's number `n`."""
        table = room_snapshot(self.by.access).table(self.id)
        ids = ", ".join(table.column(name).id for name in values)
        execute(
            f"INSERT INTO {table.relation} ({ids}) SELECT {', '.join(values.values())}"
            f" FROM generate_series(1::bigint, {count}) n"
        )

    def list(self, by=None, **query):
        return (by or self.by).get(f"{self.url}/records", query)

    def rows(self, by=None, **query):
        return [item["values"] for item in ok(self.list(by, **query))["items"]]

    def values(self, name, by=None, **query):
        return [row[name] for row in self.rows(by, **query)]

    def all_ids(self, **query):
        """Follows the cursor to the end."""
        page = ok(self.list(**query))
        ids = [item["id"] for item in page["items"]]
        while page["next_cursor"]:
            page = ok(self.list(**query, cursor=page["next_cursor"]))
            ids += [item["id"] for item in page["items"]]
        return ids


@pytest.fixture
def sheet(cast):
    return lambda name, *columns, **settings: Sheet(cast, name, [*columns], **settings)
