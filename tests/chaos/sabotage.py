"""Breaks each guarantee on purpose in a settled bank, to show that its check notices."""

from contextlib import contextmanager
from unittest import mock

from tests.chaos import audit
from tests.chaos.office import rules_for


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
    with _before_each_insert(trial, "writes_delivery", "RETURN NULL"):
        _move_a_cent(trial, "transfer")


def lose_a_mail(trial):
    with _before_each_insert(trial, "writes_delivery", "RETURN NULL"):
        trial.client("webhook").work()


def forget_the_key_of_a_form(trial):
    _book_twice_with_no_key(trial, "form")


def forget_the_key_of_a_webhook(trial):
    _book_twice_with_no_key(trial, "webhook")


def _book_twice_with_no_key(trial, kind):
    """A client sends its first booking twice."""
    with _before_each_insert(trial, "writes_run", "NEW.idempotency_key = NULL; RETURN NEW"):
        trial.client(kind).work()


def offer_an_applied_card_again(trial):
    ref = next(ref for ref, told in trial.ledger.told["card"].items() if told == "done" and ref.endswith("-1"))
    talker = trial.client("card")
    talker.number = 1
    talker.card(ref)


def take_a_command_out_of_a_plan(trial):
    room = trial.bank.office.room
    command = next(each for each in room.listing(f"{room.url}/commands") if each["name"].startswith("plan"))
    room.api.call("DELETE", f"{room.url}/commands/{command['id']}")


def acknowledge_a_rule_and_keep_the_old_one(trial):
    before = trial.ledger.rule_changes[-1].sight
    keeper = trial.client("rule")
    keeper.number = 2
    keeper.work()
    trial.bank.clerk.put(trial.bank.office.rules_url, rules_for(before))
    keeper.reading("stale")


def give_a_full_disk_another_name(trial):
    """As if it were another host's disk, and PostgreSQL's error did not say what was wrong."""
    full_disk = trial.faults.full_disk
    with _before_each_insert(trial, "writes_run", "RAISE io_error"), mock.patch.object(full_disk.disk, "fill"):
        full_disk.strike(seconds=0)
    full_disk.wait_until_freed()


@contextmanager
def _before_each_insert(trial, table, statements):
    trial.bank.sql(f"""
        CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {statements}; END';
        CREATE TRIGGER meddle BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION meddle()""")
    yield
    trial.bank.sql("DROP FUNCTION meddle CASCADE")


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


def break_the_code_of_a_write(trial):
    with _before_each_insert(trial, "writes_run", "PERFORM missing(); RETURN NEW"):
        trial.client("batch").work()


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
    audit.mail: lose_a_mail,
    audit.forms: forget_the_key_of_a_form,
    audit.incoming_webhooks: forget_the_key_of_a_webhook,
    audit.cards: offer_an_applied_card_again,
    audit.plans: take_a_command_out_of_a_plan,
    audit.access_rules: acknowledge_a_rule_and_keep_the_old_one,
    audit.full_disk: give_a_full_disk_another_name,
    audit.acknowledged_writes: undo_an_acknowledged_batch,
    audit.whole_runs: drop_an_order_line,
    audit.money: print_money,
    audit.feed: commit_a_run_behind_the_feed,
    audit.answers: hide_a_table_from_the_code,
    audit.logs: break_the_code_of_a_write,
    audit.survivors: kill_off_the_record,
    audit.turns: leave_a_turn_without_its_lease,
    audit.workflows: leave_a_workflow_without_its_lease,
}


def can_sabotage(trial, check):
    return check is not audit.full_disk or trial.faults.full_disk is not None


def sabotage(trial, check):
    """What the check finds afterwards that it did not find before."""
    before = set(check(audit.Books(trial)))
    SABOTAGES[check](trial)
    trial.wait_for_deliveries()
    return [finding for finding in check(audit.Books(trial)) if finding not in before]
