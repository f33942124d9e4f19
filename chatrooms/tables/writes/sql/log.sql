-- The row trigger of every table. The log has one entry for each record and run: a second change to the record
-- only replaces `after`.
CREATE OR REPLACE FUNCTION writes_log() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    place integer := set_config('writes.rows', (current_setting('writes.rows')::integer + 1)::text, true);
BEGIN
    IF place > current_setting('writes.row_limit')::integer THEN
        RAISE EXCEPTION USING ERRCODE = 'CC005', MESSAGE = 'The run has written too many records.', DETAIL = place - 1;
    END IF;
    -- A long run can outgrow a plan that the session made earlier, such as a foreign key's check.
    IF place IN (256, 4096) THEN
        DISCARD PLANS;
    END IF;
    -- The run has not met a row that an older transaction wrote, nor a new one: an undo's insert raises the version.
    IF (CASE WHEN TG_OP = 'INSERT' THEN NEW.version > 1 ELSE age(OLD.xmin) <= 0 END) THEN
        IF writes_log_again(TG_ARGV[0]::uuid, coalesce(NEW.id, OLD.id), to_jsonb(NEW)) THEN
            RETURN NULL;
        END IF;
    END IF;
    INSERT INTO writes_change (run_number, table_id, record_id, position, before, after)
    VALUES (current_setting('writes.run')::bigint, TG_ARGV[0]::uuid, coalesce(NEW.id, OLD.id), place,
            to_jsonb(OLD), to_jsonb(NEW));
    RETURN NULL;
END $$;
