from functools import partial

from django.db import OperationalError, connection, transaction

from chatrooms.tables.writes.models import Change, Run
from tests.support.tables import Sheet, column
from tests.support.writing import Script, at_once


def faults(outcomes):
    return [each for each in outcomes if isinstance(each, Exception) or getattr(each, "status_code", 200) >= 400]


def test_opposite_transfers_amid_edits_of_linked_rows_keep_the_total(cast):
    accounts = Sheet(cast, "Accounts", [column("Balance", "integer")])
    accounts.bulk([{"Balance": 100}, {"Balance": 100}])
    cards = Sheet(cast, "Cards", [column("Account", "link", table="Accounts")])
    cards.add({"Account": 1})
    transfer = Script(
        """SELECT <Accounts.Balance> INTO balance FROM <Accounts> WHERE id = payer;
        UPDATE <Accounts> SET <Accounts.Balance> = balance - payer WHERE id = payer;
        SELECT <Accounts.Balance> INTO balance FROM <Accounts> WHERE id = 3 - payer;
        UPDATE <Accounts> SET <Accounts.Balance> = balance + payer WHERE id = 3 - payer;""",
        "payer integer := w_inputs->'from'; balance bigint;",
    )
    jobs = [
        job
        for account in (1, 2) * 10
        for job in (partial(transfer.run, cast.owner, {"from": account}), partial(cards.patch, 1, {"Account": account}))
    ]
    assert faults(at_once(jobs)) == []
    assert accounts.values("Balance") == [110, 90]


def test_every_kind_of_write_goes_on_while_the_schema_changes(cast, shop):
    qty = f"{shop.lines.url}/columns/{shop.lines.column_ids['Qty']}"
    approvers = [cast.member.id]

    def add_and_undo():
        return cast.owner.post(f"{cast.url}/runs/{shop.orders.write({'Customer': 'c'})['X-Run-Id']}/undo")

    jobs = [
        job
        for n in range(6)
        for job in (
            partial(shop.order, cast.owner, S1=1),
            partial(cast.owner.post, f"{shop.products.url}/columns", column(f"Extra {n}")),
            partial(shop.products.bulk, [{"SKU": f"B{n}", "Stock": 1, "Unit price": 1}]),
            partial(cast.owner.patch, qty, {"type": ("decimal", "integer")[n % 2]}),
            partial(shop.products.patch, 2, {"Stock": n}),
            partial(shop.lines.gate, approver_ids=approvers, when=f"$row.Qty > {n + 5}"),
            add_and_undo,
        )
    ]
    assert faults(at_once(jobs)) == []
    assert (shop.products.values("Stock")[0], len(shop.orders.records())) == (4, 6)


def test_a_connection_lost_before_commit_leaves_nothing_and_frees_the_key(cast, shop):
    def crash():
        with transaction.atomic():
            shop.order(cast.owner, S1=1, key="k")
            connection.cursor().execute("SELECT pg_terminate_backend(pg_backend_pid())")

    assert isinstance(at_once([crash])[0], OperationalError)
    assert not Run.objects.filter(room_id=cast.room.id, kind="command").exists()
    assert not Change.objects.filter(table_id=shop.orders.id).exists()
    assert shop.order(cast.owner, S1=1, key="k").effects[1].after["Stock"] == 9
