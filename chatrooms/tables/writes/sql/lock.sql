-- Takes the advisory locks in the order given, waiting at most `seconds` for all of them together.
-- Real work cancels a trial that keeps it waiting for a second. A caller that can wait elsewhere gives up as soon as
-- it meets a long job. The error's detail names the job that was in the way.
CREATE OR REPLACE FUNCTION writes_lock(keys bigint[], exclusive boolean[], seconds float8) RETURNS void
LANGUAGE plpgsql SET lock_timeout = 0 AS $$
DECLARE
    started timestamptz := clock_timestamp();
    is_trial boolean;
    may_leave boolean;
    waited float8;
    pause float8;
    job record;
    obstacle text;
BEGIN
    FOR i IN 1 .. cardinality(keys) LOOP
        CONTINUE WHEN CASE WHEN exclusive[i] THEN pg_try_advisory_xact_lock(keys[i])
                           ELSE pg_try_advisory_xact_lock_shared(keys[i]) END;
        is_trial := coalesce(current_setting('writes.waiter', true), '') LIKE '%trial%';
        may_leave := coalesce(current_setting('writes.waiter', true), '') LIKE '%leaves%';
        pause := 0.025;
        LOOP
            BEGIN
                PERFORM set_config('lock_timeout', greatest(1, 1000 * least(
                    pause, seconds - date_part('epoch', clock_timestamp() - started)))::int::text, true);
                IF exclusive[i] THEN
                    PERFORM pg_advisory_xact_lock(keys[i]);
                ELSE
                    PERFORM pg_advisory_xact_lock_shared(keys[i]);
                END IF;
                EXIT;
            EXCEPTION WHEN lock_not_available THEN
                waited := date_part('epoch', clock_timestamp() - started);
            END;
            -- PostgreSQL looks for a deadlock only in a wait of over a second.
            pause := CASE WHEN may_leave THEN 0.25 ELSE 1.1 END;
            obstacle := NULL;
            FOR job IN
                SELECT j.*, date_part('epoch', clock_timestamp() - j.since) AS age
                FROM writes_jobs() j WHERE keys[i] = ANY (j.held_keys) ORDER BY j.since
            LOOP
                IF job.kind = 't' AND NOT is_trial THEN
                    IF greatest(job.age, waited) > 1 THEN
                        PERFORM pg_cancel_backend(job.pid);
                        pause := 0.1;
                    END IF;
                -- Between two shared locks, the way is blocked only while a writer queues behind the first.
                ELSIF job.age > 0.25 AND (exclusive[i] OR keys[i] = ANY (job.written_keys) OR waited > 0.25) THEN
                    obstacle := coalesce(obstacle, job.id);
                END IF;
            END LOOP;
            IF waited >= seconds OR may_leave AND obstacle IS NOT NULL THEN
                RAISE lock_not_available USING DETAIL = coalesce(obstacle, '');
            END IF;
        END LOOP;
    END LOOP;
END $$;
