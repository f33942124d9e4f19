"""The room under test. Every write carries a `Ref`, by which the audit finds it again."""

from decimal import Decimal
from urllib.parse import urlsplit

import psycopg
from psycopg.rows import dict_row
from redis import Redis

from tests.chaos.definitions import REF, command, note_command, note_step
from tests.chaos.office import Office
from tests.support.program import Api, Room

ACCOUNTS = 6
OPENING_BALANCE = Decimal(1000)
PRODUCTS = 4
OPENING_STOCK = 100_000
MOST_SEATS = 9
MODEL_STEP_MS = 10_000
MODEL_TIMED_OUT = f"The model call timed out after {MODEL_STEP_MS}ms"

WORKFLOW = f"""
name: errand
steps:
  - {{id: ref, type: assign, parameters: {{value: "${{input}}"}}}}
  - {{id: before, type: command, parameters: {{command: Note, inputs: {{ref: "${{ref}} before"}}}}}}
  - id: think
    type: llm_call
    retry: {{max_attempts: 10, backoff: fixed, delay_ms: 200}}
    parameters: {{llm_timeout_ms: {MODEL_STEP_MS}}}
  - {{id: pause, type: delay, parameters: {{duration_ms: 1200}}}}
  - {{id: ask, type: human_approval}}
  - {{id: after, type: command, parameters: {{command: Note, inputs: {{ref: "${{ref}} after"}}}}}}
"""

_MOVE_INPUTS = [
    {"name": "from", "type": "link", "table": "Accounts"},
    {"name": "to", "type": "link", "table": "Accounts"},
    {"name": "amount", "type": "decimal"},
]
_MOVE_COLUMNS = [
    {"name": "From", "type": "link", "table": "Accounts"},
    {"name": "To", "type": "link", "table": "Accounts"},
    {"name": "Amount", "type": "decimal"},
]
_MAIL = {"kind": "mail", "recipients": ["guest@example.com"], "subject": "{$input.ref}", "message": "Thank you."}
# The refusal comes last, so that it has a record and a mail to take back.
_BOOKING_STEPS = [
    note_step(table="Bookings"),
    _MAIL,
    {"kind": "assert", "that": f"$input.seats <= {MOST_SEATS}", "message": "Too many seats"},
]


def _move_steps(journal):
    entry = {"Ref": "$input.ref", "From": "$input.from", "To": "$input.to", "Amount": "$input.amount"}
    change = {"kind": "update", "table": "Accounts"}
    return [
        *[_MAIL] * (journal == "Payouts"),
        {**change, "row": "$input.from", "values": {"Balance": "$row.Balance - $input.amount"}},
        # After the first write, so that a refusal has something to take back.
        {"kind": "assert", "that": "$input.from.Balance >= 0", "message": "Too little money"},
        {**change, "row": "$input.to", "values": {"Balance": "$row.Balance + $input.amount"}},
        {"kind": "insert", "table": journal, "values": entry},
    ]


class Bank:
    """Transfers run at once and payouts wait for approval. Both call back, and fire a trigger that writes a note.

    Strangers make bookings. A booking and a payout each send a mail.
    """

    def __init__(self, up, receiver):
        self.up = up
        root = Api(up.url)
        self.clerk = root.new_user()
        self.approver = root.new_user(self.clerk.company_id)
        self.room = room = Room(self.clerk)
        self.clerk.post(f"/private/chatrooms/{room.id}/members", {"user_id": self.approver.id})
        self.paths = {}
        self.office = Office(self.clerk, root.new_user(self.clerk.company_id, "member"))

        room.add_table({"name": "Accounts", "columns": [{"name": "Balance", "type": "decimal"}]})
        for name in ("Notes", "Batches", "Bookings"):
            room.add_table({"name": name, "columns": [REF]})
        self._publish_booking()
        note = room.add_command(note_command("Note"))
        callback = {
            "callbacks": [{"name": "tell", "url": f"{receiver.url}/callback", "body": {"ref": "$input.ref"}}],
            "triggers": [{"on": "succeeded", "callback": "tell"}],
        }
        actions = [
            {"type": "invoke_command", "command_id": note["id"], "inputs": {"ref": "$row.Ref"}},
            {"type": "webhook", "url": f"{receiver.url}/webhook", "body": {"ref": "$row.Ref"}},
        ]
        for kind, journal in ("transfer", "Transfers"), ("payout", "Payouts"):
            room.add_table({"name": journal, "columns": [REF, *_MOVE_COLUMNS]})
            saved = room.add_command(command(kind, _move_steps(journal), _MOVE_INPUTS, **callback))
            self.paths[kind] = saved["execute_path"]
            trigger = {"name": "Record it", "on": "created", "actions": actions}
            self.clerk.post(f"{room.table_url(journal)}/triggers", trigger)
        self.require_approval()

        # Records come after the last table, so that the change feed has them all.
        self.paths["order"] = room.open_shop(PRODUCTS, OPENING_STOCK)["execute_path"]
        accounts = room.insert("Accounts", [{"Balance": str(OPENING_BALANCE)}] * ACCOUNTS)
        self.account_ids = [account["id"] for account in accounts]

    def _publish_booking(self):
        book = self.room.add_command(command("Book", _BOOKING_STEPS, [{"name": "seats", "type": "integer"}]))
        mapping = {"inputs": {"ref": "$body.ref", "seats": "$body.seats"}, "dedupe": "$body.ref"}
        for kind, more in ("form", {}), ("webhook", mapping):
            published = self.clerk.post(f"{self.room.url}/commands/{book['id']}/endpoints", {"kind": kind, **more})
            self.paths[kind] = urlsplit(published["url"]).path

    def require_approval(self):
        self.clerk.put(f"{self.room.table_url('Payouts')}/approval", {"approver_ids": [self.approver.id]})

    def sql(self, statement, *parameters):
        with psycopg.connect(self.up.addresses["DATABASE_URL"], autocommit=True, row_factory=dict_row) as database:
            cursor = database.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def valkey(self):
        return Redis.from_url(self.up.addresses["REDIS_URL"])
