"""Commands for the sales room."""

from tests.support.tables import ok

CUSTOMER = {"name": "customer", "type": "link", "table": "Customers"}
ACCOUNTS = "in_group('Accounts')"


def request(name="Close month", inputs=(), steps=(), output=None, **settings):
    definition = {"version": 2, "inputs": [*inputs], "steps": [*steps], "output": output or {"done": True}}
    return {"name": name, "visibility": "chatroom", "agent_enabled": True, "definition": definition, **settings}


def save(sales, *args, **options):
    saved = ok(sales.cast.owner.post(f"{sales.cast.url}/commands", request(*args, **options)), 201)
    return saved | {
        "url": f"{sales.cast.url}/commands/{saved['id']}",
        "page": f"/rooms/{sales.cast.room.id}/commands/{saved['id']}",
    }


def run(person, command, **inputs):
    return person.post(command["execute_path"], {"inputs": inputs})
