-- Says what this transaction is doing, for whom and since when, where others can read it before it commits.
-- An application name holds 63 bytes. A change of structure keeps its label while it makes runs.
CREATE OR REPLACE FUNCTION writes_label(kind text, of_user uuid, of_room uuid) RETURNS text
LANGUAGE sql AS $$
    SELECT CASE WHEN left(current_setting('application_name'), 4) <> 'cc s' THEN set_config('application_name',
        'cc ' || kind || encode(uuid_send(of_user) || uuid_send(of_room), 'base64')
            || (date_part('epoch', clock_timestamp()) * 1000)::bigint::text, true) END
$$;
