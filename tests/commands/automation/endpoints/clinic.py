from urllib.parse import urlsplit

from django.test import Client

from tests.support.definitions import command, given, step
from tests.support.forms import Page
from tests.support.tables import Sheet, column, ok

FULL = "{$input.slot.Time} is full"


class Clinic:
    """Slots with a few places each, and a command that books one."""

    def __init__(self, cast):
        self.cast = cast
        self.slots = Sheet(cast, "Slots", [column("Time"), column("Left", "integer"), column("Doctor")])
        self.early, self.late, self.hidden = self.slots.add(
            {"Time": "09:00", "Left": 1, "Doctor": "Wu"},
            {"Time": "10:00", "Left": 50, "Doctor": "Li"},
            {"Time": "Staff only", "Left": 50},
        )
        columns = [column("Name"), column("Slot", "link", table="Slots"), column("Papers", "attachment")]
        self.bookings = Sheet(cast, "Bookings", columns)
        self.command = ok(cast.owner.post(f"{cast.url}/commands", self.request()), 201)
        self.command_url = f"{cast.url}/commands/{self.command['id']}"
        self.pages = f"/rooms/{cast.room.id}/commands/{self.command['id']}"

    def request(self, message=FULL, more_inputs=(), more_steps=(), output=None):
        inputs = [
            given("name", label="Your name", max=20),
            given("slot", "link", table="Slots"),
            given("papers", "attachment", required=False),
            *more_inputs,
        ]
        values = {"Name": "$input.name", "Slot": "$input.slot", "Papers": "$input.papers"}
        return command(
            step("assert", that="$input.slot.Left > 0", message=message),
            step("update", table="Slots", row="$input.slot", values={"Left": "$row.Left - 1"}),
            step("insert", "booking", table="Bookings", values=values),
            *more_steps,
            name="Book",
            inputs=inputs,
            output=output or {"doctor": "$input.slot.Doctor"},
        )

    def change(self, **parts):
        return ok(self.cast.owner.put(self.command_url, self.request(**parts)))

    def publish(self, by=None, **spec):
        return (by or self.cast.owner).post(f"{self.command_url}/endpoints", spec)

    def form(self, by=None, **spec):
        spec = {"kind": "form", "choices": {"slot": [self.early, self.late]}} | spec
        return Published(self, ok(self.publish(by, **spec), 201), by)

    def webhook(self, by=None, **spec):
        spec = {"kind": "webhook", "inputs": {"name": "$body.who", "slot": "$body.slot"}} | spec
        return Published(self, ok(self.publish(by, **spec), 201), by)

    @property
    def names(self):
        return self.bookings.values("Name", by=self.cast.manager)


class Published:
    def __init__(self, clinic, made, publisher=None):
        self.clinic, self.made, self.publisher = clinic, made, publisher or clinic.cast.owner
        self.path = urlsplit(made["url"]).path
        self.url = f"{clinic.cast.url}/commands/{made['command_id']}/endpoints/{made['id']}"

    @property
    def state(self):
        return ok(self.clinic.cast.manager.get(self.url))["state"]

    def call(self, body, **headers):
        return self.clinic.cast.anonymous.post(self.path, body, headers=headers)

    def calls(self, **query):
        return ok(self.publisher.get(f"{self.url}/calls", query))["items"]

    def replay(self, call):
        return self.publisher.post(f"{self.url}/calls/{call['id']}/replay")

    def new_key(self):
        return Page(self.open().text, self.path).forms[0].fields["key"][0]

    def open(self, **options):
        return Client().get(self.path, **options)

    def send(self, key="", extra=None, **inputs):
        """As a browser without scripts does."""
        fields = {"key": key or self.new_key(), **{f"inputs.{name}": value for name, value in inputs.items()}}
        return Client(enforce_csrf_checks=True).post(self.path, fields | (extra or {}))
