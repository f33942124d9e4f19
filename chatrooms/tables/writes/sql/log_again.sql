-- Replaces `after` in the entry that this run has for a record, and tells whether there was one.
-- An index lists every version of a row that the transaction has made, so it is read backwards, newest first.
CREATE OR REPLACE FUNCTION writes_log_again(of_table uuid, of_record bigint, image jsonb) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    UPDATE writes_change SET after = image WHERE ctid = (
        SELECT CASE WHEN run_number = current_setting('writes.run')::bigint THEN ctid END FROM writes_change
        WHERE table_id = of_table AND record_id = of_record ORDER BY run_number DESC LIMIT 1);
    RETURN FOUND;
END $$;
