"""The room's conversation, through its routes."""

from tests.support.tables import ok


def post(person, text="", **more):
    return person.post(f"{person.cast.url}/messages", {"text": text, **more})


def say(person, text="", **more):
    return ok(post(person, text, **more), 201)["id"]


def on(sheet, record_id):
    return {"table_id": sheet.id, "record_id": record_id}


def items(person, **query):
    """Follows the cursor to the end."""
    found = []
    while True:
        page = ok(person.get(f"{person.cast.url}/messages", query))
        assert len(page["items"]) <= query.get("limit", 50)
        found += page["items"]
        if not page["next_cursor"]:
            return found
        query["cursor"] = page["next_cursor"]


def texts(person, **query):
    return [item["text"] for item in items(person, kind="message", **query)]


def notifications(person):
    return [each for each in ok(person.get("/private/notifications"))["items"] if each["kind"] == "mention"]


def unread(person):
    return ok(person.get(f"{person.cast.url}/messages/unread"))["count"]
