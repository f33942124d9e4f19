-- Takes the advisory locks in the order given, waiting at most `seconds` for all of them together.
CREATE OR REPLACE FUNCTION writes_lock(keys bigint[], exclusive boolean[], seconds float8) RETURNS void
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
END $$;
