"""Tasks to lay out on a board and a calendar, and what those pages show."""

import re
from html import unescape

from tests.support.browser import session_client
from tests.support.tables import Sheet, column, ok

HTMX = {"HX-Request": "true"}


class Tasks:
    def __init__(self, cast):
        self.cast = cast
        columns = [
            column("Task"),
            column("Status", "select", options=["To do", "Doing", "Done"], default="To do"),
            column("Owner", "user"),
            column("Starts", "datetime"),
            column("Ends", "datetime"),
            column("Urgent", "boolean"),
            column("Note"),
        ]
        self.sheet = Sheet(cast, "Tasks", columns, member_access="write")
        self.ids = self.sheet.column_ids
        self.paint, self.plan, self.sweep = self.sheet.add(
            {
                "Task": "Paint <b>",
                "Owner": str(cast.member.id),
                "Starts": "2026-03-06T09:30",
                "Ends": "2026-03-08T00:00",
            },
            {"Task": "Plan", "Status": "Doing", "Starts": "2026-03-10T14:00", "Urgent": True},
            {"Task": "Sweep"},
        )

    def view(self, name, layout, by=None, **query):
        return Saved(by or self.cast.owner, name, {"from": "Tasks", **query}, layout)

    def command(self, name, values, *inputs, where=None, **settings):
        task = {"name": "task", "type": "link", "table": "Tasks"} | ({"where": where} if where else {})
        steps = [{"kind": "update", "table": "Tasks", "row": "$input.task", "values": values}]
        definition = {"version": 2, "inputs": [task, *inputs], "steps": steps}
        body = {"name": name, "visibility": "chatroom", "definition": definition, **settings}
        return ok(self.cast.owner.post(f"{self.cast.url}/commands", body), 201)


class Saved:
    def __init__(self, author, name, query, layout):
        cast, body = author.cast, {"name": name, "query": query, "layout": layout, "shared": True}
        self.id = ok(author.post(f"{cast.url}/views", body), 201)["id"]
        self.url, self.page = f"{cast.url}/views/{self.id}", f"/rooms/{cast.room.id}/views/{self.id}"

    def html(self, person, **given):
        return session_client(person).get(self.page, given, follow=True).text

    def lanes(self, person, **given):
        """The titles of the cards in each lane that has any."""
        response = session_client(person).get(f"{self.page}/cards", given)
        assert response.status_code == 200, response.text
        parts = (part.partition('"') for part in response.text.split('data-lane="')[1:])
        titles = {unescape(key): re.findall(r'class="card-title"[^>]*>(.*?)</button>', rest) for key, _, rest in parts}
        return {key: [unescape(re.sub("<.*?>", "", each)) for each in found] for key, found in titles.items() if found}

    def move(self, person, record, source, target, place=None):
        form = {"record": record, "place": source if place is None else place, "source": source, "target": target}
        return session_client(person).post(f"{self.page}/move", form, headers=HTMX)
