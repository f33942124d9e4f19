-- The effects that a run's answer carries, as rows of [table, record, before, after].
-- An entry that may be large is null.
CREATE OR REPLACE FUNCTION writes_first_changes(most integer) RETURNS json
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    RETURN array_to_json(ARRAY(
        SELECT CASE WHEN coalesce(pg_column_compression(before), pg_column_compression(after)) IS NULL
                     AND greatest(pg_column_size(before), pg_column_size(after), 0) < 4000
               THEN json_build_array(table_id, record_id, before, after) END
        FROM writes_change WHERE run_number = current_setting('writes.run')::bigint ORDER BY position LIMIT most));
END $$;
