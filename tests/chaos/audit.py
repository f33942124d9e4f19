"""The guarantees. Each check compares what the bank holds with what its clients were told, and yields what is wrong."""

from collections import Counter
from decimal import Decimal

from tests.chaos.bank import ACCOUNTS, OPENING_BALANCE, OPENING_STOCK
from tests.chaos.clients import BATCH_ROWS


class Books:
    """The records as the API gives them, and the state of background work as PostgreSQL holds it."""

    def __init__(self, trial):
        bank = trial.bank
        self.trial, self.ledger, self.receiver = trial, trial.ledger, trial.receiver
        self.tables = {name: bank.room.records(name) for name in bank.room.tables}
        self.movements = self.tables["Transfers"] + self.tables["Payouts"]
        self.notes = self.refs("Notes")
        self.commands = Counter(each["name"] for each in bank.room.listing(f"{bank.room.url}/commands"))
        self.turns = bank.sql("SELECT id, outcome FROM composer_turn")
        self.workflows = bank.sql("SELECT title, status, error FROM workflows_workflowrun")
        self.undelivered = bank.sql(
            "SELECT id, handler, status, result FROM writes_delivery WHERE status <> 'delivered'"
        )

    def refs(self, table, column="Ref"):
        return Counter(row[column] for row in self.tables[table])


def acknowledged_writes(books):
    """Every acknowledged write is there once, and no refused one is"""
    found = {
        "transfer": books.refs("Transfers"),
        "payout": books.refs("Payouts"),
        "order": books.refs("Orders", "Customer"),
        "batch": Counter({ref: rows / BATCH_ROWS for ref, rows in books.refs("Batches").items()}),
        "turn": books.commands,
        "workflow": Counter(run["title"] for run in books.workflows),
    }
    allowed = {"done": {1}, "refused": {0}, "unknown": {0, 1}}
    for kind, times in found.items():
        if "done" not in books.ledger.told[kind].values():
            yield f"no {kind} was acknowledged, so the run shows nothing about them"
        for ref, told in books.ledger.told[kind].items():
            if times[ref] not in allowed[told]:
                yield f"{ref} was {told}, and is there {times[ref]} times"


def money(books):
    """Money is conserved"""
    total = sum(Decimal(str(account["Balance"])) for account in books.tables["Accounts"])
    if total != ACCOUNTS * OPENING_BALANCE:
        yield f"the accounts hold {total}, not {ACCOUNTS * OPENING_BALANCE}"


def whole_runs(books):
    """No run is half applied"""
    moved, sold, billed, lines = Counter(), Counter(), Counter(), Counter()
    for movement in books.movements:
        moved[movement["From"]] -= Decimal(str(movement["Amount"]))
        moved[movement["To"]] += Decimal(str(movement["Amount"]))
    for line in books.tables["Order lines"]:
        sold[line["Product"]] += line["Qty"]
        billed[line["Order"]] += Decimal(str(line["Amount"]))
        lines[line["Order"]] += 1
    for account in books.tables["Accounts"]:
        if not 0 <= Decimal(str(account["Balance"])) == OPENING_BALANCE + moved[account["id"]]:
            yield f"account {account['id']} holds {account['Balance']} after movements of {moved[account['id']]}"
    for product in books.tables["Products"]:
        if product["Stock"] != OPENING_STOCK - sold[product["id"]]:
            yield f"{product['SKU']} has {product['Stock']} left after selling {sold[product['id']]}"
    for order in books.tables["Orders"]:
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
    for delivery in books.undelivered:
        yield "the delivery {id} to {handler} is {status}: {result}".format(**delivery)


def feed(books):
    """A mirror built only from the change feed equals the tables, and each change came once"""
    follower = books.trial.follower
    follower.work()
    yield from follower.mirror.faults
    yield from follower.mirror.differences(
        {name: {row["id"]: _values(row) for row in rows} for name, rows in books.tables.items()}
    )


def _values(row):
    return {name: value for name, value in row.items() if name != "id"}


def turns(books):
    """No composer turn is stuck"""
    for turn in books.turns:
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


def survivors(books):
    """No process died but those that were killed"""
    restarts = books.trial.up.log.read_text().count("starting it again")
    if restarts != (kills := books.trial.faults.kills.total()):
        yield f"{restarts} restarts followed {kills} kills"


CHECKS = (
    acknowledged_writes,
    money,
    whole_runs,
    approvals,
    triggers,
    callbacks,
    feed,
    turns,
    workflows,
    answers,
    survivors,
)


def audit(trial):
    books = Books(trial)
    return {check: list(check(books)) for check in CHECKS}
