from django.db import migrations, models
from django.db.models.expressions import RawSQL

COHORT = "hash_array_extended(table_ids || approver_ids || ARRAY[room_id, command_id], hashtext(status))"

# As before, but naming its columns, since a generated one takes no value.
RECORD = """
CREATE OR REPLACE FUNCTION writes_record(call jsonb, outcome text, result jsonb, failure jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    run writes_run := jsonb_populate_record(NULL::writes_run, call);
    drawn bigint := nullif(current_setting('writes.run', true), '');
    finished timestamptz := clock_timestamp();
    discarded text := set_config('writes.run', '', true);
BEGIN
    IF run.requested_at IS NOT NULL THEN
        EXECUTE 'DELETE FROM writes_run WHERE id = $1 RETURNING approver_ids' INTO run.approver_ids USING run.id;
    END IF;
    INSERT INTO writes_run (
        id, room_id, user_id, kind, title, command_id, revision, source, depth, table_ids, inputs,
        idempotency_key, request_digest, approver_ids, status, output, error, finished_at, number, requested_at)
    VALUES (
        run.id, run.room_id, run.user_id, run.kind, run.title, run.command_id, run.revision, run.source, run.depth,
        run.table_ids, run.inputs, run.idempotency_key, run.request_digest, run.approver_ids,
        outcome, result, failure, finished, coalesce(drawn, nextval('writes_run_number')),
        coalesce(run.requested_at,
                 CASE WHEN drawn IS NULL THEN finished ELSE current_setting('writes.now')::timestamptz END));
END $$
"""


class Migration(migrations.Migration):
    dependencies = [("writes", "0003_delivery_lanes")]

    operations = [
        migrations.RemoveIndex("run", "writes_run_by_user"),
        migrations.RemoveIndex("run", "writes_run_gated"),
        migrations.RemoveIndex("run", "writes_run_by_command"),
        migrations.RemoveConstraint("run", "writes_run_key"),
        migrations.AddField(
            "run",
            "cohort",
            models.GeneratedField(
                db_persist=True, expression=RawSQL(COHORT, ()), output_field=models.BigIntegerField()
            ),
        ),
        migrations.AddIndex(
            "run", models.Index(fields=["room_id", "cohort", "number"], name="writes_run_room_cohorts")
        ),
        migrations.AddIndex(
            "run", models.Index(fields=["user_id", "cohort", "number"], name="writes_run_user_cohorts")
        ),
        migrations.AddConstraint(
            "run",
            models.UniqueConstraint(
                condition=models.Q(idempotency_key__isnull=False),
                fields=("room_id", "idempotency_key", "user_id"),
                name="writes_run_key",
            ),
        ),
        migrations.RunSQL(RECORD),
    ]
