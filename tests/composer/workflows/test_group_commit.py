import asyncio
import re
from types import SimpleNamespace

import psycopg
import pytest
from django.db import connection

from chatrooms.core.errors.exceptions import OUTAGES
from chatrooms.jobs.leases import LeaseLost
from composer.workflows.models import MemoryNode, WorkflowRun
from composer.workflows.storage import group_commit as module
from composer.workflows.storage.batches import WRITE, Batch, parameters_of
from composer.workflows.storage.following import read_page
from composer.workflows.storage.group_commit import LARGEST_SHARED_BATCH, GroupCommit
from tests.support.environment import POSTGRES


@pytest.fixture
def runs(cast):
    return [WorkflowRun.objects.create(starter_id=cast.owner.id, fence=number) for number in range(3)]


@pytest.fixture
def other():
    with psycopg.connect(POSTGRES.url) as connected:
        yield connected


def with_group(scenario):
    async def run():
        group = GroupCommit()
        try:
            return await scenario(group)
        finally:
            await group._cursor.connection.close()

    return asyncio.run(run())


def write_together(*batches):
    return with_group(lambda group: asyncio.gather(*map(group.write, batches), return_exceptions=True))


def transactions_of(runs):
    with connection.cursor() as cursor:
        query = "SELECT count(DISTINCT xmin::text) FROM workflows_workflowrun WHERE id = ANY(%s)"
        cursor.execute(query, [[run.id for run in runs]])
        return cursor.fetchone()[0]


def memory_of(run):
    return dict(MemoryNode.objects.filter(run=run).values_list("number", "content"))


def test_runs_share_a_commit_and_each_gets_only_its_own_changes(runs):
    write_together(*(Batch(run, ["first"] * (run.fence + 1), {1: "one", 2: "two"}) for run in runs))
    follows = write_together(*(Batch(run, [f"é {run.fence}"], {3: "\\u0000"}, [run.fence]) for run in runs))
    assert (follows, transactions_of(runs)) == ([1, 2, 3], 1)
    assert [sorted(memory_of(run)) for run in runs] == [[1, 2, 3], [2, 3], [1, 3]]
    assert (memory_of(runs[1])[3], read_page(runs[1].id, 1).lines) == ("\\u0000", [b"first", "é 1".encode()])


def test_a_run_whose_fence_has_moved_writes_nothing_and_the_others_go_on(runs):
    WorkflowRun.objects.filter(id=runs[0].id).update(fence=99)
    lost, *rest = write_together(*(Batch(run, ["line"], {1: "one"}) for run in runs))
    assert (type(lost), rest) == (LeaseLost, [0, 0])
    assert (memory_of(runs[0]), read_page(runs[0].id, 0).lines) == ({}, [])


def test_a_batch_that_is_refused_or_large_is_no_trouble_to_the_others(runs):
    refused, large, plain = runs
    results = write_together(
        Batch(refused, ["line"], {2**40: "x"}), Batch(large, ["x" * (LARGEST_SHARED_BATCH + 1)]), Batch(plain, ["line"])
    )
    assert isinstance(results[0], Exception)
    assert (results[1:], read_page(plain.id, 0).lines) == ([0, 0], [b"line"])


def test_a_locked_run_holds_up_only_itself(runs, other):
    async def scenario(group):
        locked, *rest = (asyncio.create_task(group.write(Batch(run, ["line"]))) for run in runs)
        assert (await asyncio.gather(*rest), locked.done()) == ([0, 0], False)
        other.rollback()
        return await locked

    other.execute("SELECT FROM workflows_workflowrun WHERE id = %s FOR UPDATE", [runs[0].id])
    assert with_group(scenario) == 0
    assert [read_page(run.id, 0).lines for run in runs] == [[b"line"]] * 3


@pytest.mark.parametrize("idle", [True, False], ids=["while idle", "while in use"])
def test_a_lost_connection_is_replaced_and_a_doubtful_commit_is_not_repeated(runs, other, monkeypatch, idle):
    monkeypatch.setattr(module, "CHECK_AFTER_IDLE_SECONDS", 0 if idle else 60)

    async def scenario(group):
        await group.write(Batch(runs[0], ["line"]))
        other.execute("SELECT pg_terminate_backend(%s, 10000)", [group._cursor.connection.info.backend_pid])
        if not idle:
            with pytest.raises(OUTAGES):
                await group.write(Batch(runs[0], ["doubtful"]))
        return await group.write(Batch(runs[0], ["line"]))

    assert with_group(scenario) == 1


def test_a_run_goes_on_through_the_pool_when_no_further_connection_can_be_made(runs, monkeypatch, tmp_path):
    nowhere = SimpleNamespace(get_connection_params=lambda: {"host": str(tmp_path)})
    monkeypatch.setattr(module, "django_connection", nowhere)
    assert asyncio.run(GroupCommit().write(Batch(runs[0], ["line"]))) == 0
    assert read_page(runs[0].id, 0).lines == [b"line"]


def test_a_commit_reads_only_the_rows_that_it_changes(runs):
    async def scenario(group):
        await group.write(Batch(runs[0], nodes=dict.fromkeys(range(2000), "")))
        parameters = parameters_of([Batch(runs[0], ["line"], {1: "one"}, [2])])
        await group._cursor.execute(f"EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) {WRITE}", parameters)
        return "\n".join(line for (line,) in await group._cursor.fetchall())

    plan = with_group(scenario)
    assert set(re.findall(r"rows=(\d+)", plan)) == {"0", "1"}
    assert "Rows Removed" not in plan
