from chatrooms.jobs.models import Delivery
from tests.support.program import wait_for


def ok(response, *statuses):
    assert response.status_code in (statuses or (200, 201, 204)), response.content
    return response.json() if response.content else None


class Shop:
    """A room with Items and a Log, a command that writes to the Log, and short ways to use their routes."""

    def __init__(self, cast):
        self.cast, self.url = cast, cast.url
        self.log = self.table("Log", Note="text", Amount="decimal", Who="user")
        self.items = self.table("Items", Name="text", Qty="integer", Price="decimal", Owner="user")

    def table(self, name, by=None, **types):
        columns = [
            {"name": column, **(kind if isinstance(kind, dict) else {"type": kind})} for column, kind in types.items()
        ]
        table = ok((by or self.cast.owner).post(f"{self.url}/tables", {"name": name, "columns": columns}))
        return {**table, "url": f"{self.url}/tables/{table['id']}"}

    def command(self, name, inputs, steps, agent_enabled=True, visibility="chatroom", **definition):
        definition = {"version": 2, "inputs": inputs, "steps": steps, **definition}
        request = {"name": name, "visibility": visibility, "agent_enabled": agent_enabled, "definition": definition}
        return ok(self.cast.owner.post(f"{self.url}/commands", request))

    def log_command(self, name="Write log", **options):
        inputs = [{"name": "note", "type": "text"}, {"name": "amount", "type": "decimal", "required": False}]
        values = {"Note": "$input.note", "Amount": "$input.amount", "Who": "$user"}
        steps = [
            {"kind": "assert", "that": "$input.note != 'bad'", "message": "That note is bad"},
            {"kind": "insert", "name": "entry", "table": "Log", "values": values},
        ]
        return self.command(name, inputs, steps, output={"id": "$entry.id", "amount": "$entry.Amount"}, **options)

    def trigger(self, *actions, on="created", table=None, by=None, **fields):
        spec = {"name": "Watch", "on": on, "actions": actions, **fields}
        table = table or self.items
        trigger = ok((by or self.cast.owner).post(f"{table['url']}/triggers", spec), 201)
        return {**trigger, "url": f"{table['url']}/triggers/{trigger['id']}"}

    def tool(self, url, name="ERP", **fields):
        return ok(self.cast.owner.post(f"{self.url}/api-tools", {"name": name, "url": url, **fields}), 201)

    def add(self, table=None, by=None, **values):
        return ok((by or self.cast.owner).post(f"{(table or self.items)['url']}/records", {"values": values}))

    def rows(self, table):
        return [record["values"] for record in ok(self.cast.owner.get(f"{table['url']}/records"))["items"]]

    def notifications(self, person=None):
        return ok((person or self.cast.owner).get("/private/notifications"))["items"]

    @property
    def deliveries(self):
        return Delivery.objects.filter(room_id=self.cast.room.id).order_by("created_at", "position")

    def settled(self):
        """The room's deliveries, once none is waiting."""
        wait_for(lambda: not self.deliveries.filter(status="pending").exists())
        return list(self.deliveries)


def editable(shown, *fields):
    """What a GET gave, as the body of a PUT."""
    return {name: value for name, value in shown.items() if name not in ("id", "table_id", "creator_id", *fields)}


def invoke(command, **inputs):
    return {"type": "invoke_command", "command_id": command["id"], "inputs": inputs}


def notify(message="Hello", recipients=("$row.Owner",)):
    return {"type": "notify", "recipients": recipients, "message": message}
