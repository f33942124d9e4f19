-- Starts a run: checks the schema version and the idempotency key, draws the run's number, and keeps the run's
-- context in transaction-local `writes.*` settings.
CREATE OR REPLACE FUNCTION writes_open(call jsonb) RETURNS bigint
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
        || set_config('writes.origin', jsonb_build_array(call->'id', call->'depth', call->'title')::text, true)
        || set_config('writes.user', call->>'user_id', true)
        || set_config('writes.now', coalesce(call->>'requested_at', clock_timestamp()::text), true);
    discarded := writes_label(call->>'letter', (call->>'user_id')::uuid, (call->>'room_id')::uuid);
    RETURN drawn;
END $$;
