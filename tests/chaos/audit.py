"""The guarantees. Each check compares what the bank holds with what its clients were told, and yields what is wrong."""

import json
import math
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from functools import cache, cached_property

from tests.chaos.bank import ACCOUNTS, OPENING_BALANCE, OPENING_STOCK
from tests.chaos.clients.banking import BATCH_ROWS
from tests.chaos.faults import PARTS
from tests.chaos.office import STARTING_RECORDS
from tests.support.program import Room

MAIL_HANDLER = "room.mail"
OUTAGES = {"OperationalError", "InterfaceError", "PoolTimeout", "ConnectionError", "TimeoutError"}
TIMES_ALLOWED = {"done": {1}, "refused": {0}, "undone": {0}, "unknown": {0, 1}}


class Books:
    """The records as the API gives them, and the state of background work as PostgreSQL holds it."""

    def __init__(self, trial):
        self.trial, self.bank, self.ledger, self.receiver = trial, trial.bank, trial.ledger, trial.receiver
        self.records = cache(self.bank.room.records)

    @property
    def movements(self):
        return self.records("Transfers") + self.records("Payouts")

    @cached_property
    def notes(self):
        return self.refs("Notes")

    @cached_property
    def workflows(self):
        return self.bank.sql("SELECT title, status, error FROM workflows_workflowrun")

    def refs(self, table, column="Ref"):
        return Counter(row[column] for row in self.records(table))

    def undelivered(self, *, are_mail):
        statement = "SELECT * FROM writes_delivery WHERE status <> 'delivered' AND (handler = %s) = %s"
        for delivery in self.bank.sql(statement, MAIL_HANDLER, are_mail):
            yield "the delivery {id} to {handler} is {status}: {result}".format(**delivery)

    def against_what_was_told(self, kind, times):
        if "done" not in self.ledger.told[kind].values():
            yield f"no {kind} was acknowledged, so the run shows nothing about them"
        for ref, told in self.ledger.told[kind].items():
            if times[ref] not in TIMES_ALLOWED[told]:
                yield f"{ref} was {told}, and is there {times[ref]} times"


def _commands(room):
    return Counter(each["name"] for each in room.listing(f"{room.url}/commands"))


def acknowledged_writes(books):
    """Every acknowledged write is there once, and no refused one is"""
    found = {
        "transfer": books.refs("Transfers"),
        "payout": books.refs("Payouts"),
        "order": books.refs("Orders", "Customer"),
        "batch": Counter({ref: rows / BATCH_ROWS for ref, rows in books.refs("Batches").items()}),
        "turn": _commands(books.bank.room),
        "workflow": Counter(run["title"] for run in books.workflows),
    }
    for kind, times in found.items():
        yield from books.against_what_was_told(kind, times)


def money(books):
    """Money is conserved"""
    total = sum(Decimal(str(account["Balance"])) for account in books.records("Accounts"))
    if total != ACCOUNTS * OPENING_BALANCE:
        yield f"the accounts hold {total}, not {ACCOUNTS * OPENING_BALANCE}"


def whole_runs(books):
    """No run is half applied"""
    moved, sold, billed, lines = Counter(), Counter(), Counter(), Counter()
    for movement in books.movements:
        moved[movement["From"]] -= Decimal(str(movement["Amount"]))
        moved[movement["To"]] += Decimal(str(movement["Amount"]))
    for line in books.records("Order lines"):
        sold[line["Product"]] += line["Qty"]
        billed[line["Order"]] += Decimal(str(line["Amount"]))
        lines[line["Order"]] += 1
    for account in books.records("Accounts"):
        if not 0 <= Decimal(str(account["Balance"])) == OPENING_BALANCE + moved[account["id"]]:
            yield f"account {account['id']} holds {account['Balance']} after movements of {moved[account['id']]}"
    for product in books.records("Products"):
        if product["Stock"] != OPENING_STOCK - sold[product["id"]]:
            yield f"{product['SKU']} has {product['Stock']} left after selling {sold[product['id']]}"
    for order in books.records("Orders"):
        wanted = (books.ledger.ordered[order["Customer"]], Decimal(str(order["Total"])))
        if (lines[order["id"]], billed[order["id"]]) != wanted:
            yield f"{order['Customer']} does not match its lines"


def approvals(books):
    """Nothing that needs approval ran without it"""
    for ref in books.refs("Payouts").keys() - books.ledger.approved:
        yield f"{ref} was paid, and nobody approved it"


def triggers(books):
    """Each trigger's command ran once"""
    wanted = Counter(movement["Ref"] for movement in books.movements)
    noted = {ref for ref in books.notes if not ref.startswith("workflow")}
    for ref in wanted.keys() | noted:
        if books.notes[ref] != wanted[ref]:
            yield f"the trigger ran {books.notes[ref]} times for {wanted[ref]} record of {ref}"


def callbacks(books):
    """Each callback and webhook arrived, under one id, and only for a write that happened"""
    wanted = {(path, movement["Ref"]) for movement in books.movements for path in ("/callback", "/webhook")}
    for path, ref in wanted - books.receiver.accepted:
        yield f"{path} never arrived for {ref}"
    for (path, ref), ids in books.receiver.message_ids.items():
        if (path, ref) not in wanted:
            yield f"{path} arrived for {ref}, which did not happen"
        if len(ids) > 1:
            yield f"{path} arrived for {ref} under {len(ids)} ids"
    yield from books.undelivered(are_mail=False)


def mail(books):
    """Each mail arrived, under one Message-ID, and only for a write that happened"""
    server, wanted = books.trial.mail, books.refs("Bookings").keys() | books.refs("Payouts").keys()
    for ref in wanted - server.accepted:
        yield f"no mail arrived for {ref}"
    for ref, ids in server.message_ids.items():
        if ref not in wanted:
            yield f"a mail was sent for {ref}, which did not happen"
        if len(ids) > 1:
            yield f"the mail for {ref} was sent under {len(ids)} ids"
    yield from books.undelivered(are_mail=True)


def forms(books):
    """A public form ran once, however often it was sent"""
    yield from books.against_what_was_told("form", books.refs("Bookings"))


def incoming_webhooks(books):
    """An incoming webhook ran once for each event"""
    yield from books.against_what_was_told("webhook", books.refs("Bookings"))


def cards(books):
    """The assistant's card ran once if it was approved, and otherwise never"""
    times = Counter(row["Ref"] for row in books.bank.office.room.records("Cards"))
    yield from books.against_what_was_told("card", times)


def plans(books):
    """Each plan is wholly there or wholly gone, as its client and the history were told"""
    room = Room(books.bank.clerk, books.bank.office.room.id)
    history = [entry for entry in room.listing(f"{room.url}/plans") if not entry["undone_at"]]
    standing = Counter(entry["title"] for entry in history)
    tables = room.tables.keys() & books.ledger.told["plan"].keys()
    parts = {
        "table": Counter(tables),
        "records": Counter({ref: len(room.records(ref)) / STARTING_RECORDS for ref in tables}),
        "column": Counter(column["name"] for column in room.api.get(room.table_url("Cabinet"))["columns"]),
        "command": _commands(room),
        "step": Counter(row["Ref"] for row in room.records("Plans")),
    }
    yield from books.against_what_was_told("plan", standing)
    if "undone" not in books.ledger.told["plan"].values():
        yield "no plan was undone, so the run shows nothing about that"
    for ref in books.ledger.told["plan"]:
        for part, times in parts.items():
            if times[ref] != standing[ref]:
                yield f"{ref} stands {standing[ref]} times in the history, and its {part} {times[ref]} times"


def access_rules(books):
    """Nobody read what the rules in force hid"""
    changes, readings = books.ledger.rule_changes, books.ledger.readings
    ends = [*(change.acknowledged for change in changes[1:]), math.inf]
    for reading in readings:
        possible = [
            change.sight
            for change, end in zip(changes, ends, strict=True)
            if change.sent <= reading.ended and reading.began <= end
        ]
        if not any(reading.seen <= sight.texts for sight in possible):
            yield f"the {reading.way} showed {sorted(reading.seen)} under {possible}"
    for way in {"list", "query", "export", "history", "feed"} - {each.way for each in readings if each.seen}:
        yield f"the {way} never showed a record, so the run shows nothing about it"


def full_disk(books):
    """A full disk was named as the cause, and writes went on once it had space"""
    for number, filling in enumerate(books.ledger.fillings, 1):
        if "disk is full" not in filling.refusal:
            yield f"the refusal at full disk {number} said: {filling.refusal}"
        if not filling.has_resumed:
            yield f"no write was taken after full disk {number}"


def feed(books):
    """A mirror built only from the change feed equals the tables, and each change came once"""
    follower = books.trial.follower
    follower.work()
    yield from follower.mirror.faults
    yield from follower.mirror.differences(
        {name: {row["id"]: _values(row) for row in books.records(name)} for name in books.bank.room.tables}
    )


def _values(row):
    return {name: value for name, value in row.items() if name != "id"}


def turns(books):
    """No composer turn is stuck"""
    for turn in books.bank.sql("SELECT id, outcome FROM composer_turn"):
        if turn["outcome"] == "running":
            yield f"the turn {turn['id']} is still running"


def workflows(books):
    """Each workflow finished, and ran each of its commands once"""
    for run in books.workflows:
        times = [books.notes[f"{run['title']} {step}"] for step in ("before", "after")]
        if run["status"] != "completed" or times != [1, 1]:
            yield f"{run['title']} is {run['status']}, and its commands ran {times} times. {run['error']}"


def answers(books):
    """Clients got no 500, no gap in a stream, and in the end an answer"""
    yield from books.ledger.surprises


def logs(books):
    """No exception was logged as an error but those of an outage or a full disk"""
    for name in ("web", "worker"):
        for line in (books.trial.up.data / "logs" / f"{name}.log").read_text(errors="replace").splitlines():
            # A full disk cuts some lines short.
            with suppress(json.JSONDecodeError):
                entry = json.loads(line)
                types = {error["type"] for error in entry.get("errors", ())}
                if entry["level"] == "ERROR" and types and not types & OUTAGES and "cause" not in entry:
                    yield f"{name} at {entry['time']}: {entry['message']}: {entry['errors'][0]['text']}"


def survivors(books):
    """No process died but those that were killed, and PostgreSQL on a full disk"""
    for part in PARTS:
        if (deaths := books.trial.faults.unexplained_deaths(part)) > 0:
            yield f"{part} was started again {deaths} times more than it was killed"


CHECKS = (
    acknowledged_writes,
    money,
    whole_runs,
    approvals,
    triggers,
    callbacks,
    mail,
    forms,
    incoming_webhooks,
    cards,
    plans,
    access_rules,
    full_disk,
    feed,
    turns,
    workflows,
    answers,
    logs,
    survivors,
)


def audit(trial):
    books = Books(trial)
    return {check: list(check(books)) for check in CHECKS}
