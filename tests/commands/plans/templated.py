"""A room that started from a template, used through its routes."""

from datetime import timedelta

from django.utils import timezone

from tests.support.tables import ok


def day(offset):
    return (timezone.localdate() + timedelta(offset)).isoformat()


def monday(offset):
    return day(offset - timezone.localdate().weekday())


class Templated:
    def __init__(self, cast, key, language="en"):
        self.cast = cast
        self.plan_id = ok(cast.owner.post(f"{cast.url}/templates/{key}?language={language}"), 201)["id"]
        self.commands, self.tables = self.named("commands"), self.named("tables")

    def named(self, section, by=None):
        return {each["name"]: each for each in ok((by or self.cast.owner).get(f"{self.cast.url}/{section}"))["items"]}

    def run(self, by, command, /, **inputs):
        return by.post(self.commands[command]["execute_path"], {"inputs": inputs})

    def refusal(self, by, command, /, **inputs):
        response = self.run(by, command, **inputs)
        assert 400 <= response.status_code < 500, response.content
        return response.json()["detail"]["message"]

    def approve(self, by, waiting):
        return by.post(f"{self.cast.url}/runs/{ok(waiting, 202)['run_id']}/approve", {})

    def records_url(self, table):
        return f"{self.cast.url}/tables/{self.tables[table]['id']}/records"

    def rows(self, table, by=None):
        items = ok((by or self.cast.owner).get(self.records_url(table)))["items"]
        return [{"id": item["id"], **item["values"]} for item in items]

    def values(self, table, column, by=None):
        return [row.get(column) for row in self.rows(table, by)]

    def remove_samples(self):
        return ok(self.cast.owner.delete(f"{self.cast.url}/samples"))
