from django.contrib.postgres.indexes import GinIndex
from django.db import migrations, models

# The effects that a run's answer carries, as rows of [table, record, before, after]. An entry that may be large is null.
FIRST_CHANGES = """
CREATE OR REPLACE FUNCTION writes_first_changes(most integer) RETURNS json
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    RETURN array_to_json(ARRAY(
        SELECT CASE WHEN coalesce(pg_column_compression(before), pg_column_compression(after)) IS NULL
                     AND greatest(pg_column_size(before), pg_column_size(after), 0) < 4000
               THEN json_build_array(table_id, record_id, before, after) END
        FROM writes_change WHERE run_number = current_setting('writes.run')::bigint ORDER BY position LIMIT most));
END $$
"""

# No query compares these values, and sorting them was most of the cost of analysing the log.
NO_STATISTICS = """
ALTER TABLE writes_change ALTER before SET STATISTICS 0, ALTER after SET STATISTICS 0;
ALTER TABLE writes_run ALTER inputs SET STATISTICS 0, ALTER output SET STATISTICS 0, ALTER error SET STATISTICS 0
"""


class Migration(migrations.Migration):
    dependencies = [("writes", "0005_log_function")]

    operations = [
        migrations.RunSQL([FIRST_CHANGES, NO_STATISTICS]),
        migrations.RemoveIndex("approval", "writes_approval_open"),
        migrations.AddIndex(
            "approval",
            GinIndex(
                fields=["waiting_ids"],
                name="writes_approval_waiting",
                condition=~models.Q(waiting_ids=[]),
                fastupdate=False,
            ),
        ),
    ]
