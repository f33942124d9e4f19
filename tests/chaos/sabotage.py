"""Breaks each guarantee on purpose in a settled bank, to show that its check notices."""

from tests.chaos import audit


def undo_an_acknowledged_batch(trial):
    trial.client("batch").work()
    (run,) = trial.bank.sql("SELECT id FROM writes_run WHERE kind = 'bulk' ORDER BY number DESC LIMIT 1")
    trial.bank.clerk.post(f"{trial.bank.room.url}/runs/{run['id']}/undo")


def print_money(trial):
    trial.bank.room.insert("Accounts", [{"Balance": 1000}])


def drop_an_order_line(trial):
    room = trial.bank.room
    room.api.call("DELETE", f"{room.table_url('Order lines')}/records/{room.records('Order lines')[0]['id']}")


def pay_with_the_rule_lifted(trial):
    trial.bank.clerk.call("DELETE", f"{trial.bank.room.table_url('Payouts')}/approval")
    _move_a_cent(trial, "payout")
    trial.bank.require_approval()


def queue_a_trigger_again_under_a_new_id(trial):
    trial.bank.sql("""
        INSERT INTO writes_delivery (room_id, run_id, handler, payload, depth)
        SELECT room_id, run_id, handler, payload, depth FROM writes_delivery
        WHERE result LIKE '%Run {run_id}%' LIMIT 1""")


def lose_outbox_messages(trial):
    trial.bank.sql("""
        CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER lose BEFORE INSERT ON writes_delivery FOR EACH ROW EXECUTE FUNCTION lose()""")
    _move_a_cent(trial, "transfer")
    trial.bank.sql("DROP FUNCTION lose CASCADE")


def commit_a_run_behind_the_feed(trial):
    """What a late commit would be to a feed that went by one number: a run below those that it has passed."""
    trial.bank.room.insert("Batches", [{"Ref": "late"}])
    trial.bank.sql("""
        WITH moved AS (
            UPDATE writes_run SET number = -number
            WHERE number = (SELECT max(number) FROM writes_run WHERE kind = 'bulk') RETURNING number)
        UPDATE writes_change SET run_number = number FROM moved WHERE run_number = -number""")


def leave_a_turn_without_its_lease(trial):
    trial.bank.sql("""UPDATE composer_turn SET outcome = 'running', finished_at = NULL
        WHERE id = (SELECT id FROM composer_turn LIMIT 1)""")


def leave_a_workflow_without_its_lease(trial):
    trial.bank.sql(
        "UPDATE workflows_workflowrun SET status = 'running' WHERE id = (SELECT id FROM workflows_workflowrun LIMIT 1)"
    )


def hide_a_table_from_the_code(trial):
    trial.bank.sql("ALTER TABLE composer_thread RENAME TO hidden")
    trial.client("turn").work()
    trial.bank.sql("ALTER TABLE hidden RENAME TO composer_thread")


def kill_off_the_record(trial):
    trial.faults.kill("valkey")
    trial.faults.kills["valkey"] -= 1
    trial.faults.wait_for_recovery()


def _move_a_cent(trial, kind):
    poorest, *_, richest = trial.bank.room.records("Accounts", order_by="Balance")
    inputs = {"ref": f"{kind}-sabotage", "from": richest["id"], "to": poorest["id"], "amount": "0.01"}
    trial.bank.clerk.post(trial.bank.paths[kind], {"inputs": inputs})


# In this order, none spoils the check of a later one.
SABOTAGES = {
    audit.approvals: pay_with_the_rule_lifted,
    audit.triggers: queue_a_trigger_again_under_a_new_id,
    audit.callbacks: lose_outbox_messages,
    audit.acknowledged_writes: undo_an_acknowledged_batch,
    audit.whole_runs: drop_an_order_line,
    audit.money: print_money,
    audit.feed: commit_a_run_behind_the_feed,
    audit.answers: hide_a_table_from_the_code,
    audit.survivors: kill_off_the_record,
    audit.turns: leave_a_turn_without_its_lease,
    audit.workflows: leave_a_workflow_without_its_lease,
}


def sabotage(trial, check):
    """What the check finds afterwards that it did not find before."""
    before = set(check(audit.Books(trial)))
    SABOTAGES[check](trial)
    trial.wait_for_deliveries()
    return [finding for finding in check(audit.Books(trial)) if finding not in before]
