-- The transactions in progress, with what `writes_label` says of them and the table locks that they hold.
CREATE OR REPLACE FUNCTION writes_jobs()
RETURNS TABLE (pid integer, id text, kind text, user_id uuid, room_id uuid, since timestamptz,
               held_keys bigint[], written_keys bigint[])
LANGUAGE sql AS $$
    SELECT pg_stat_clear_snapshot();
    SELECT a.pid, replace(held.transaction, '/', '-'), label[1],
           encode(substr(decode(label[2], 'base64'), 1, 16), 'hex')::uuid,
           encode(substr(decode(label[2], 'base64'), 17), 'hex')::uuid,
           coalesce(to_timestamp(label[3]::bigint / 1000.0), a.xact_start),
           coalesce(held.keys, '{}'), coalesce(held.written_keys, '{}')
    FROM pg_stat_activity a
    JOIN (
        SELECT l.pid, l.virtualtransaction AS transaction, array_agg(key) FILTER (WHERE is_table) AS keys,
               array_agg(key) FILTER (WHERE is_table AND mode = 'ExclusiveLock') AS written_keys
        FROM pg_locks l, LATERAL (
            SELECT classid::bigint << 32 | objid::bigint, locktype = 'advisory' AND objsubid = 1) named (key, is_table)
        WHERE granted GROUP BY 1, 2
    ) held ON held.pid = a.pid,
    regexp_match(a.application_name, '^cc (.)(.{43}=)(\d+)$') label
    WHERE a.datname = current_database() AND a.pid <> pg_backend_pid()
$$;
