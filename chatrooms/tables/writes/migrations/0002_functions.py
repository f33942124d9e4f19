"""The parts of the write path that run inside PostgreSQL.

A run's context lives in transaction-local `writes.*` settings. Functions that read the log turn
sequential scans off, because they keep plans that may have been made while it was empty.
"""

from django.db import migrations

LOCK = """
CREATE FUNCTION writes_lock(keys bigint[], exclusive boolean[], seconds float8) RETURNS void
LANGUAGE plpgsql SET lock_timeout = 0 AS $$
DECLARE
    deadline timestamptz := clock_timestamp() + make_interval(secs => seconds);
BEGIN
    FOR i IN 1 .. cardinality(keys) LOOP
        CONTINUE WHEN CASE WHEN exclusive[i] THEN pg_try_advisory_xact_lock(keys[i])
                           ELSE pg_try_advisory_xact_lock_shared(keys[i]) END;
        PERFORM set_config('lock_timeout',
            greatest(1, extract(epoch FROM deadline - clock_timestamp()) * 1000)::int::text, true);
        IF exclusive[i] THEN
            PERFORM pg_advisory_xact_lock(keys[i]);
        ELSE
            PERFORM pg_advisory_xact_lock_shared(keys[i]);
        END IF;
    END LOOP;
END $$
"""

OPEN = """
CREATE FUNCTION writes_open(call jsonb) RETURNS bigint
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    drawn bigint;
    discarded text;
BEGIN
    PERFORM FROM core_chatroom
    WHERE id = (call->>'room_id')::uuid AND schema_version = (call->>'schema_version')::uuid;
    IF NOT FOUND THEN
        RAISE EXCEPTION USING ERRCODE = 'CC002', MESSAGE = 'The schema has changed.';
    END IF;
    IF call->>'idempotency_key' IS NOT NULL AND call->>'requested_at' IS NULL THEN
        PERFORM FROM writes_run
        WHERE room_id = (call->>'room_id')::uuid AND user_id = (call->>'user_id')::uuid
          AND idempotency_key = call->>'idempotency_key';
        IF FOUND THEN
            RAISE EXCEPTION USING ERRCODE = 'CC003', MESSAGE = 'The key has been used.';
        END IF;
    END IF;
    drawn := nextval('writes_run_number');
    discarded := set_config('writes.run', drawn::text, true)
        || set_config('writes.rows', '0', true)
        || set_config('writes.row_limit', coalesce(call->>'row_limit', '2000000000'), true)
        || set_config('writes.user', call->>'user_id', true)
        || set_config('writes.now', coalesce(call->>'requested_at', clock_timestamp()::text), true);
    RETURN drawn;
END $$
"""

# One entry a record and run: a second change to the record only replaces `after`. A row trigger costs a small
# run two thirds of what a statement trigger with transition tables does, and a large write about the same.
LOG = """
CREATE FUNCTION writes_log() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    run bigint := nullif(current_setting('writes.run', true), '');
    logged_table uuid := TG_ARGV[0];
    logged_id bigint := coalesce(NEW.id, OLD.id);
    old_image jsonb := to_jsonb(OLD);
    new_image jsonb := to_jsonb(NEW);
    place integer;
BEGIN
    IF run IS NULL THEN
        RETURN NULL;
    END IF;
    place := set_config('writes.rows', (current_setting('writes.rows')::integer + 1)::text, true);
    IF place > current_setting('writes.row_limit')::integer THEN
        RAISE EXCEPTION USING ERRCODE = 'CC001', DETAIL = 'limit_exceeded',
            MESSAGE = format('A run can write at most %s rows.', to_char(place - 1, 'FM999,999,999'));
    END IF;
    -- A long run can outgrow a plan that the session made earlier, such as a foreign key's check.
    IF place IN (256, 4096) THEN
        DISCARD PLANS;
    END IF;
    -- Only an undo inserts a record that the run may have touched before, and it raises the version.
    IF old_image IS NULL AND NEW.version = 1 THEN
        INSERT INTO writes_change (run_number, table_id, record_id, position, after)
        VALUES (run, logged_table, logged_id, place, new_image);
    ELSE
        INSERT INTO writes_change (run_number, table_id, record_id, position, before, after)
        VALUES (run, logged_table, logged_id, place, old_image, new_image)
        ON CONFLICT (table_id, record_id, run_number) DO UPDATE SET after = excluded.after;
    END IF;
    RETURN NULL;
END $$
"""

# An update that leaves every value as it was is no change to a gate or a watch.
CHANGES = """
CREATE FUNCTION writes_changes(of_table uuid, operations text[])
RETURNS TABLE ("position" integer, record_id bigint, op text, before jsonb, after jsonb)
LANGUAGE plpgsql ROWS 10 SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY
    SELECT c.position, c.record_id, c.op, c.before, c.after
    FROM (
        SELECT e.*, CASE WHEN e.before IS NULL THEN 'insert'
                         WHEN e.after IS NULL THEN 'delete' ELSE 'update' END AS op
        FROM writes_change e WHERE e.run_number = current_setting('writes.run')::bigint OFFSET 0
    ) c
    WHERE c.table_id = of_table AND c.op = ANY (operations)
      AND c.before - 'version' IS DISTINCT FROM c.after - 'version';
END $$
"""

RECORD = """
CREATE FUNCTION writes_record(call jsonb, outcome text, result jsonb, failure jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    run writes_run := jsonb_populate_record(NULL::writes_run, call);
    drawn bigint := nullif(current_setting('writes.run', true), '');
    discarded text := set_config('writes.run', '', true);
BEGIN
    IF run.requested_at IS NOT NULL THEN
        EXECUTE 'DELETE FROM writes_run WHERE id = $1 RETURNING approver_ids' INTO run.approver_ids USING run.id;
    END IF;
    run.number := coalesce(drawn, nextval('writes_run_number'));
    run.finished_at := clock_timestamp();
    run.requested_at := coalesce(run.requested_at, CASE WHEN drawn IS NULL THEN run.finished_at
        ELSE current_setting('writes.now')::timestamptz END);
    run.status := outcome;
    run.output := result;
    run.error := failure;
    INSERT INTO writes_run VALUES (run.*);
END $$
"""

# The effects that a run's answer carries, as rows of [table, record, before, after].
FIRST_CHANGES = """
CREATE FUNCTION writes_first_changes(most integer) RETURNS json
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    RETURN (
        SELECT json_agg(json_build_array(table_id, record_id, before, after))
        FROM (
            SELECT * FROM writes_change WHERE run_number = current_setting('writes.run')::bigint
            ORDER BY position LIMIT most
        ) entries
    );
END $$
"""

FUNCTIONS = "writes_lock, writes_open, writes_log, writes_changes, writes_record, writes_first_changes"


class Migration(migrations.Migration):
    dependencies = [("writes", "0001_initial")]

    operations = [
        migrations.RunSQL("CREATE SCHEMA programs", "DROP SCHEMA programs CASCADE"),
        migrations.RunSQL("CREATE SEQUENCE writes_run_number", "DROP SEQUENCE writes_run_number"),
        migrations.RunSQL([LOCK, OPEN, LOG, CHANGES, RECORD, FIRST_CHANGES], f"DROP FUNCTION {FUNCTIONS} CASCADE"),
    ]
