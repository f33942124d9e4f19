-- Keeps queries off these tables until the transaction ends. One that is running gets a moment to finish, and is then
-- cancelled. It starts again by itself, and waits here for the change.
CREATE OR REPLACE FUNCTION writes_interrupt(gate integer, keys integer[], seconds float8) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '250ms' AS $$
DECLARE
    deadline timestamptz := clock_timestamp() + make_interval(secs => seconds);
    key integer;
BEGIN
    FOREACH key IN ARRAY keys LOOP
        WHILE NOT pg_try_advisory_xact_lock(gate, key) LOOP
            BEGIN
                PERFORM pg_advisory_xact_lock(gate, key);
            EXCEPTION WHEN lock_not_available THEN
                IF clock_timestamp() > deadline THEN
                    RAISE;
                END IF;
                PERFORM pg_cancel_backend(pid) FROM pg_locks
                WHERE locktype = 'advisory' AND classid = gate::oid AND objid = key::oid AND objsubid = 2
                  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                  AND mode = 'ShareLock' AND granted AND pid <> pg_backend_pid();
            END;
        END LOOP;
    END LOOP;
END $$;
