"""What holds of every plan, on seeded random ones. `PLAN_SEEDS=50` tries more of them."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from random import Random

import httpx
import pytest
from django.db import connection, transaction

from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.sql import execute, fetch_all, fetch_column
from commands.plans.applying import apply_plan
from commands.plans.undoing import undo_plan
from tests.commands.plans.planning import apply, everything, preview, undo
from tests.commands.plans.random_plans import RESHAPING, WRITING, RandomPlan
from tests.commands.plans.room_files.rooms import another_room, export, send, sheet_in, structure
from tests.support.program import wait_for
from tests.support.services import Server
from tests.support.tables import ok

SEEDS = range(int(os.environ.get("PLAN_SEEDS", "2")))
LARGE = [RandomPlan.add_tables, RandomPlan.convert_column, *WRITING]
_COUNTED = """
    SELECT tablename, query_to_xml('SELECT count(*) FROM ' || tablename, false, true, '')::text
    FROM pg_tables WHERE schemaname = 'public' AND tablename ~ '^(plans|tables|commands|automation|dashboards)_'
    UNION ALL SELECT relname, relnatts::text FROM pg_class WHERE relnamespace = to_regnamespace(%s) ORDER BY 1"""
_WAITING = "SELECT pid FROM pg_locks WHERE NOT granted AND relation = %s::regclass"


def furnished(cast, dice):
    for moves in ([RandomPlan.add_tables], [RandomPlan.add_tables, RandomPlan.add_behaviour, RandomPlan.set_rules]):
        ok(apply(cast, RandomPlan(dice, structure(cast)).of(moves, len(moves))), 201)
    return cast


def traces(cast):
    """With what no route shows: rows of our own tables, and the company's real tables and indexes."""
    return everything(cast), fetch_all(_COUNTED, [f"co_{cast.company.id.hex}"])


def without_ids(response):
    """A preview's new things have other ids than the real ones."""
    detail = response.json()["detail"]
    return response.status_code, [(each["path"], each["message"]) for each in detail["errors"]]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_preview_equals_applying_and_undoing_restores_structure_and_records(cast, seed):
    dice = Random(seed)
    now = everything(furnished(cast, dice))
    # Once a column's type has gone back and forth around other writes, the writes before that cannot be undone.
    for moves, length in (([*LARGE, *dice.sample(RESHAPING, 2)], 1), ([*RESHAPING, *WRITING], 3)):
        done = []
        while len(done) < length:
            if applied := applied_as_previewed(cast, RandomPlan(dice, now[0]).of(moves, 4)):
                done.append((applied, now))
                now = everything(cast)
            else:
                assert everything(cast) == now
        for applied, now in reversed(done):
            foreseen = undo_plan(cast.owner.access, applied["id"], dry_run=True)
            assert ok(undo(cast, applied))["changes"] == foreseen.model_dump(mode="json")["changes"]
            assert everything(cast) == now


def applied_as_previewed(cast, plan):
    """None if it is refused, as its preview was."""
    previewed = preview(cast, plan)
    if previewed.status_code != 200:
        assert without_ids(apply(cast, plan)) == without_ids(previewed)
        return None
    applied = ok(apply(cast, plan, fingerprint=previewed.json()["fingerprint"]), 201)
    assert applied["changes"] == previewed.json()["changes"]
    return applied


class Fault(Exception):
    pass


def test_a_failure_at_any_statement_leaves_nothing(cast):
    dice = Random(1)
    before = traces(furnished(cast, dice))
    plan = RandomPlan(dice, before[0][0]).of([*LARGE, RandomPlan.add_behaviour], 5)

    def statements_until(last):
        numbers = count(1)

        def failing(run, *arguments):
            if next(numbers) == last:
                raise Fault
            return run(*arguments)

        with connection.execute_wrapper(failing):
            apply_plan(cast.owner.access, plan)
        return next(numbers)

    with transaction.atomic():
        total = statements_until(0)
        transaction.set_rollback(True)
    for last in dice.sample(range(1, total - 5), 4 * len(SEEDS)):
        with pytest.raises(Fault):
            statements_until(last)
        assert traces(cast) == before
    statements_until(0)
    assert traces(cast) != before


@pytest.mark.parametrize("reached", ["writes_run", "plans_appliedplan"])
def test_kill_9_leaves_nothing(cast, reached):
    """The server is held at its first write to one of our tables: amid the records, or at the very end."""
    dice = Random(2)
    before = traces(furnished(cast, dice))
    plan, server = RandomPlan(dice, before[0][0]).of(LARGE, 4), Server()
    try:
        with cast.owner.http(server.ensure_running()) as client, ThreadPoolExecutor() as threads, transaction.atomic():
            execute(f"LOCK {reached} IN SHARE MODE")
            answer = threads.submit(client.post, f"{cast.url}/plans", json={"plan": plan})
            (backend,) = wait_for(lambda: fetch_column(_WAITING, [reached]))
            server.kill()
            assert isinstance(answer.exception(), httpx.TransportError)
    finally:
        server.kill()
    wait_for(lambda: not fetch_column("SELECT 1 FROM pg_locks WHERE pid = %s", [backend]))
    assert traces(cast) == before
    ok(apply(cast, plan), 201)


def cells(cast):
    """Each stored column's values, by ids that no rename changes."""
    found = {}
    for table in room_snapshot(cast.owner.access).tables:
        rows = sheet_in(cast, table.name).rows()
        found |= {each.id: [row[each.name] for row in rows] for each in table.stored_columns if not each.link_table_id}
    return found


def keys_of_columns(room):
    return {each["key"] for table in room.get("tables", ()) for each in table["columns"]}


@pytest.mark.parametrize("seed", SEEDS)
def test_importing_with_prune_makes_two_rooms_equal_and_keeps_the_targets_data(cast, seed):
    dice, target = Random(seed), another_room(cast)
    ok(send(target, export(furnished(cast, dice))))
    for table in structure(target)["tables"]:
        sheet_in(target, table["name"]).add(*RandomPlan(dice, {}).records(table["columns"]))
    for _round in range(2):
        before, keys = cells(target), keys_of_columns(structure(target))
        ok(apply(cast, RandomPlan(dice, structure(cast)).of([RandomPlan.rename_columns] * 2, 2)), 201)
        for _plan in range(3):
            apply(cast, RandomPlan(dice, structure(cast)).of(RESHAPING, 3))
        ok(send(target, export(cast), prune=True))
        assert structure(target) == structure(cast)
        after = cells(target)
        assert all(after[id_] == before[id_] for id_ in after.keys() & before.keys())
        assert len(before.keys() - after.keys()) <= len(keys - keys_of_columns(structure(cast)))
        assert ok(send(target, export(cast), prune=True))["changes"] == []
