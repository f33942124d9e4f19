from chatrooms.tables.writes.models import Run
from composer.workflows.models import FrameBatch, WorkflowRun
from tests.support.lifetimes import age, sweep
from tests.support.program import wait_for
from tests.support.workflows import step


def test_a_finished_run_goes_and_one_that_waits_keeps_the_command_that_it_waits_for(cast, chat, shop):
    order = step("order", "tool_call", tool="place_order")
    finished = shop.run(order)
    finished.finish()
    rule = {"approver_ids": [str(cast.member.id)], "on": ["insert"]}
    assert cast.owner.put(f"{cast.url}/tables/{shop.tables['Orders']}/approval", rule).status_code == 200
    shop.run(order)
    workflow_runs, runs = WorkflowRun.objects.filter(chatroom=cast.room), Run.objects.filter(room_id=cast.room.id)
    wait_for(workflow_runs.filter(status="waiting", fence=None).exists)
    held = runs.get(status="pending_approval")
    # As if it had been decided, and the workflow had yet to hear.
    runs.filter(id=held.id).update(status="rejected")
    age(workflow_runs, "updated_at", 400)
    age(runs, "finished_at", 400)
    sweep()
    assert ([each.status for each in workflow_runs], list(runs)) == (["waiting"], [held])
    assert not FrameBatch.objects.filter(run=finished.id).exists()
    assert cast.owner.get(f"/api/actors/{finished.id}/events").status_code == 404
