-- Ends a run and stores its outcome, in place of the row that it had while it waited for approval.
-- Each table that a successful run locked for writing gets a new version.
CREATE OR REPLACE FUNCTION writes_record(call jsonb, outcome text, result jsonb, failure jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    run writes_run := jsonb_populate_record(NULL::writes_run, call);
    drawn bigint := nullif(current_setting('writes.run', true), '');
    finished timestamptz := clock_timestamp();
    discarded text := set_config('writes.run', '', true);
BEGIN
    IF run.requested_at IS NOT NULL THEN
        EXECUTE 'DELETE FROM writes_run WHERE id = $1 RETURNING approver_ids' INTO run.approver_ids USING run.id;
    END IF;
    IF outcome = 'succeeded' THEN
        INSERT INTO tables_dataversion (id, version)
        SELECT value::uuid, gen_random_uuid() FROM jsonb_array_elements_text(call->'written_ids')
        ON CONFLICT (id) DO UPDATE SET version = excluded.version;
    END IF;
    INSERT INTO writes_run (
        id, room_id, user_id, kind, title, command_id, revision, source, depth, table_ids, inputs,
        idempotency_key, request_digest, approver_ids, status, output, output_order, error, finished_at, number,
        requested_at)
    VALUES (
        run.id, run.room_id, run.user_id, run.kind, run.title, run.command_id, run.revision, run.source, run.depth,
        run.table_ids, run.inputs, run.idempotency_key, run.request_digest, run.approver_ids,
        outcome, result, run.output_order, failure, finished, coalesce(drawn, nextval('writes_run_number')),
        coalesce(run.requested_at,
                 CASE WHEN drawn IS NULL THEN finished ELSE current_setting('writes.now')::timestamptz END));
END $$;
