from django.db import migrations

GIVE_LANES = """
UPDATE writes_watch SET payload = payload || jsonb_build_object('lane', table_id)
WHERE handler ^@ 'trigger.' AND NOT payload ? 'lane'
"""


class Migration(migrations.Migration):
    dependencies = [("automation", "0005_dates_and_mail")]

    operations = [migrations.RunSQL(GIVE_LANES, migrations.RunSQL.noop)]
