"""Tables made and read through their routes."""

import pytest

from chatrooms.tables.schema.loading import room_snapshot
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
    """One table, as its creator uses it unless `by` says otherwise."""

    def __init__(self, cast, name, columns, by=None, **settings):
        self.cast = cast
        self.by = by or cast.owner
        made = ok(self.by.post(f"{cast.url}/tables", {"name": name, "columns": columns, **settings}), 201)
        self.id = made["id"]
        self.column_ids = {each["name"]: each["id"] for each in made["columns"]}
        self.url = f"{cast.url}/tables/{self.id}"

    def describe(self, name):
        return next(each for each in ok(self.by.get(self.url))["columns"] if each["name"] == name)

    def column_url(self, name):
        return f"{self.url}/columns/{self.describe(name)['id']}"

    def add_column(self, name, type="text", **settings):
        return self.by.post(f"{self.url}/columns", column(name, type, **settings))

    def change(self, column_name, **patch):
        return self.by.patch(self.column_url(column_name), patch)

    def gate(self, **rule):
        ok(self.by.put(f"{self.url}/approval", rule))

    def write(self, values, by=None, **options):
        return (by or self.by).post(f"{self.url}/records", {"values": values}, **options)

    def patch(self, record_id, values, by=None, **options):
        return (by or self.by).patch(f"{self.url}/records/{record_id}", {"values": values}, **options)

    def delete(self, record_id, by=None, **options):
        return (by or self.by).delete(f"{self.url}/records/{record_id}", **options)

    def bulk(self, rows, by=None, **options):
        body = {"records": [{"values": values} for values in rows]}
        return (by or self.by).post(f"{self.url}/records/bulk", body, **options)

    def add(self, *rows):
        return [item["id"] for item in ok(self.bulk(rows), 201)["items"]]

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

    def records(self):
        return {item["id"]: item["values"] for item in ok(self.list(limit=1000))["items"]}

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
