from django.db import migrations

GIVE_LANES = """
UPDATE writes_watch SET payload = payload || jsonb_build_object('lane', payload->>'action')
WHERE handler = 'trigger.webhook'
"""


class Migration(migrations.Migration):
    dependencies = [("automation", "0001_initial"), ("writes", "0003_delivery_lanes")]

    operations = [migrations.RunSQL(GIVE_LANES)]
