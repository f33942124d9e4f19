-- This run's changes to one table, for gates and watches. An update that leaves every value as it was is left out.
CREATE OR REPLACE FUNCTION writes_changes(of_table uuid, operations text[])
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
END $$;
