import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from chatrooms.core.errors import Refusal
from chatrooms.jobs.models import Delivery
from chatrooms.tables import limits
from chatrooms.tables.locks import lock_tables
from chatrooms.tables.sql import execute, fetch_column
from chatrooms.tables.writes.engine.program_sql import uninstall
from chatrooms.tables.writes.models import Run
from chatrooms.tables.writes.requests import Hook, WriteRequest
from tests.support.tables import Sheet, column
from tests.support.writing import Script, at_once, error_of

HOOKS = tuple(Hook(on, "hook", {"on": on}) for on in ("succeeded", "failed"))


def refusal_of(action):
    with pytest.raises(Refusal) as caught:
        action()
    return caught.value


def functions_of(script):
    return fetch_column("SELECT proname FROM pg_proc WHERE proname ^@ %s", [f"run_{script.owner.hex}"])


def test_a_run_answers_with_its_output_and_net_effects(cast, shop):
    result = shop.order(cast.owner, S1=2)
    assert result.output == {"order_id": 1, "total": "19.98"}
    assert [(effect.table, effect.op) for effect in result.effects] == [
        ("Orders", "insert"),
        ("Products", "update"),
        ("Order lines", "insert"),
    ]
    assert result.effects[0].after == shop.orders.records()[1]
    assert result.effects[1].before == {"SKU": "S1", "Stock": 10, "Unit price": "9.99"}
    assert result.effects[1].after["Stock"] == 8


def test_a_run_is_one_round_trip(cast, shop):
    shop.order(cast.owner, S1=1)
    with CaptureQueriesContext(connection) as queries:
        shop.order(cast.owner, S1=1, S2=1)
    assert len(queries) == 1


def test_a_record_inserted_and_deleted_is_no_effect(cast, notes):
    script = Script("INSERT INTO <Notes> DEFAULT VALUES; DELETE FROM <Notes>;")
    assert script.run(cast.owner).effects == []


def test_effects_are_only_for_tables_that_the_caller_may_read(cast, shop):
    cast.owner.patch(shop.products.url, {"member_access": "none"})
    result = shop.order(cast.member, S1=1)
    logged = cast.member.get(f"{cast.url}/runs/{result.run_id}").json()
    assert [effect.table for effect in result.effects] == ["Orders", "Order lines"]
    assert logged["effects"] == [effect.model_dump() for effect in result.effects]


def test_a_failed_run_changes_nothing_and_is_logged_with_its_step(cast, shop):
    before = shop.state()
    refusal = refusal_of(lambda: shop.order(cast.owner, S1=1, S2=11, hooks=HOOKS))
    run_id = refusal.extra.pop("run_id")
    error = {"error": "assertion_failed", "message": "Short of S2", "path": "steps[1]", "step": "take"}
    assert (refusal.status, refusal.detail) == (409, error)
    assert shop.state() == before
    logged = cast.owner.get(f"{cast.url}/runs/{run_id}").json()
    assert (logged["status"], logged["error"], logged["effects"]) == ("failed", error, [])
    assert Delivery.objects.get(run_id=run_id).payload == {"on": "failed"}


def test_a_constraint_is_explained_by_display_name_at_its_step(cast, shop):
    refusal = refusal_of(lambda: shop.order(cast.owner, Unknown=1))
    assert (refusal.code, refusal.extra["path"]) == ("constraint_violation", "steps[2]")
    assert "Order lines" in refusal.message and "Product is required" in refusal.message


def test_division_by_zero_is_an_arithmetic_error(cast, notes):
    script = Script("INSERT INTO <Notes> (<Notes.Amount>) VALUES (1 / (w_inputs->>'n')::integer);")
    assert refusal_of(lambda: script.run(cast.owner, {"n": 0})).code == "arithmetic_error"


def test_success_hooks_are_queued_with_the_run(cast, shop):
    result = shop.order(cast.owner, S1=1, hooks=HOOKS)
    assert Delivery.objects.get(run_id=result.run_id).payload == {"on": "succeeded"}


def test_a_repeated_key_gives_the_first_result(cast, shop):
    results = at_once([lambda: shop.order(cast.owner, S1=1, key="k")] * 6)
    assert all(result == results[0] for result in results)
    assert shop.products.values("Stock") == [9, 10, 10]


def test_a_repeated_key_gives_the_first_refusal(cast, shop):
    first = refusal_of(lambda: shop.order(cast.owner, S1=11, key="k"))
    shop.products.patch(1, {"Stock": 100})
    assert refusal_of(lambda: shop.order(cast.owner, S1=11, key="k")).detail == first.detail


def test_a_key_with_other_inputs_is_refused(cast, shop):
    shop.order(cast.owner, S1=1, key="k")
    assert refusal_of(lambda: shop.order(cast.owner, S1=2, key="k")).status == 422


def test_keys_are_each_callers_own(cast, shop):
    assert shop.order(cast.owner, S1=1, key="k").run_id != shop.order(cast.member, S1=1, key="k").run_id


def test_a_dry_run_leaves_no_trace_even_when_it_fails(cast, shop):
    before, runs = shop.state(), Run.objects.filter(room_id=cast.room.id).count()
    assert shop.order(cast.owner, S1=1, dry_run=True, hooks=HOOKS).run_id is None
    refusal_of(lambda: shop.order(cast.owner, S1=11, dry_run=True, hooks=HOOKS))
    assert (shop.state(), Run.objects.filter(room_id=cast.room.id).count()) == (before, runs)
    assert not Delivery.objects.filter(room_id=cast.room.id).exists()
    assert shop.order(cast.owner, S1=1).output["order_id"] == 1


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_program_with_no_owner_is_not_kept(cast, notes, dry_run):
    script = Script("INSERT INTO <Notes> DEFAULT VALUES;", kept=False)
    assert script.run(cast.owner, dry_run=dry_run).effect_count == 1
    name = script.program(cast.owner.access).name.partition(".")[2]
    assert fetch_column("SELECT 1 FROM pg_proc WHERE proname = %s", [name]) == []


def test_a_run_joins_the_callers_transaction(cast, shop):
    with transaction.atomic():
        refusal_of(lambda: shop.order(cast.owner, S1=11))
        shop.order(cast.owner, S1=1)
        assert fetch_column("SHOW statement_timeout") == ["0"]
        transaction.set_rollback(True)
    assert shop.orders.records() == {}


def test_a_run_starts_again_when_the_schema_moved(cast, shop):
    shop.order(cast.owner, S1=1)
    stale = cast.owner.access
    shop.orders.gate(approver_ids=[cast.member.id])
    request = WriteRequest(inputs={"customer": "Ada", "lines": []})
    assert shop.place_order.call(stale, request).status == "pending_approval"
    assert len(functions_of(shop.place_order)) == 1
    uninstall(shop.place_order.owner)
    assert functions_of(shop.place_order) == []


def test_a_run_survives_a_type_change(cast, shop):
    shop.order(cast.owner, S1=1)
    url = f"{shop.products.url}/columns/{shop.products.column_ids['Stock']}"
    assert cast.owner.patch(url, {"type": "decimal"}).status_code == 200
    assert shop.order(cast.owner, S1=1).effects[1].after["Stock"] == "8.00"


def test_effects_past_the_first_thousand_are_paged(cast, notes):
    result = Script("INSERT INTO <Notes> (<Notes.Amount>) SELECT generate_series(1, 1500);").run(cast.owner)
    assert (len(result.effects), result.effect_count) == (1000, 1500)
    url = f"{cast.url}/runs/{result.run_id}"
    rest = cast.owner.get(f"{url}/effects", {"cursor": cast.owner.get(url).json()["effects_cursor"], "limit": 1000})
    assert [effect["record_id"] for effect in rest.json()["items"]] == list(range(1001, 1501))


@pytest.mark.parametrize("way", ["command", "range", "waiting"])
def test_effects_on_large_records_come_in_shorter_pages(cast, notes, monkeypatch, way):
    monkeypatch.setattr(limits, "CHARACTERS_IN_A_PAGE_OF_EFFECTS", 500_000)
    script = Script("INSERT INTO <Notes> (<Notes.Title>) SELECT repeat('x', 10000) || generate_series(1, 120);")
    if way == "waiting":
        notes.gate(approver_ids=[cast.member.id])
    if way == "range":
        run_id = notes.bulk({"Title": f"{'x' * 10_000}{n}"} for n in range(120))["X-Run-Id"]
    else:
        result = script.run(cast.owner)
        assert way == "waiting" or (len(result.effects), result.effect_count) == (50, 120)
        run_id = result.run_id
    pages = [cast.owner.get(f"{cast.url}/runs/{run_id}/effects").json()]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(cast.owner.get(f"{cast.url}/runs/{run_id}/effects", {"cursor": cursor}).json())
    assert [len(page["items"]) for page in pages] == [50, 50, 20]
    assert len({effect["record_id"] for page in pages for effect in page["items"]}) == 120


def test_too_many_rows_are_refused_by_name(cast, notes, monkeypatch):
    monkeypatch.setattr(limits, "ROWS_PER_RUN", 1200)
    script = Script("INSERT INTO <Notes> (version) SELECT 1 FROM generate_series(1, 601); DELETE FROM <Notes>;")
    refusal = refusal_of(lambda: script.run(cast.owner))
    assert (refusal.code, refusal.message) == ("limit_exceeded", "A run can write at most 1,200 records.")


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_slow_run_is_stopped(cast, monkeypatch, dry_run):
    monkeypatch.setattr(limits, "RUN_SECONDS", 0.2)
    assert refusal_of(lambda: Script("PERFORM pg_sleep(5);").run(cast.owner, dry_run=dry_run)).code == "limit_exceeded"


def test_a_chain_stops_past_depth_8(cast):
    assert Script("NULL;").run(cast.owner, depth=8).status == "succeeded"
    refusal = refusal_of(lambda: Script("NULL;").run(cast.owner, depth=9))
    assert Run.objects.get(id=refusal.extra["run_id"]).error["error"] == "limit_exceeded"


def test_a_write_that_cannot_get_its_turn_is_busy(cast, shop, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0.1)
    other = Sheet(cast, "Other", [column("Name")])
    with transaction.atomic():
        lock_tables([shop.products.id])
        run, edit, unrelated, read = at_once(
            [
                lambda: shop.order(cast.owner, S1=1),
                lambda: shop.lines.delete(1),
                lambda: other.add({}),
                shop.products.records,
            ]
        )
    assert (run.code, error_of(edit), edit["Retry-After"]) == ("busy", (503, "busy"), "1")
    assert (unrelated, len(read)) == ([1], 3)
    assert not Run.objects.filter(room_id=cast.room.id, status="failed").exists()


def test_many_orders_for_a_small_stock_sell_exactly_that_stock(cast, shop):
    jobs = [lambda: shop.order(cast.owner, S1=1, S2=1), lambda: shop.order(cast.owner, S2=1, S1=1)] * 20
    refused = [result.code for result in at_once(jobs) if isinstance(result, Exception)]
    assert refused == ["assertion_failed"] * 30
    assert (shop.products.values("Stock"), len(shop.orders.records())) == ([0, 0, 10], 10)


def test_a_loop_over_tables_that_began_tiny_stops_scanning_them(cast, shop):
    def rows_scanned():
        return fetch_column("SELECT coalesce(sum(seq_tup_read), 0) FROM pg_stat_xact_user_tables")[0]

    script = Script(
        """FOR n IN 1 .. 2000 LOOP
            INSERT INTO <Orders> (<Orders.Customer>) VALUES ('c') RETURNING id INTO placed;
            INSERT INTO <Order lines> (<Order lines.Order>, <Order lines.Product>) VALUES (placed, 1);
            PERFORM FROM <Order lines> WHERE <Order lines.Order> = placed;
        END LOOP;""",
        "placed bigint;",
    )
    with transaction.atomic():
        shop.order(cast.owner, S1=1)
        for table in script.program(cast.owner.access).checks.snapshot.tables:
            execute(f"ANALYZE {table.relation}")
        # The session now keeps plans for the foreign keys that scan.
        for _ in range(8):
            shop.lines.add({"Order": 1, "Product": 1})
        before = rows_scanned()
        script.run(cast.owner)
        assert rows_scanned() - before < 50_000
