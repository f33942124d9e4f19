from django.db import migrations, models

# An installation that has people was told that everything is kept, so it gets no lifetime until its operator chooses.
DEFAULTS = """
INSERT INTO core_lifetime (kind, days)
SELECT * FROM (
    VALUES ('runs', 365), ('notifications', 90), ('workflow_runs', 90), ('threads', 180), ('deleted_tables', 90)
) defaults WHERE NOT EXISTS (SELECT FROM core_user)
"""


class Migration(migrations.Migration):
    dependencies = [("core", "0007_email")]

    operations = [
        migrations.CreateModel(
            name="Lifetime",
            fields=[
                ("kind", models.TextField(primary_key=True, serialize=False)),
                ("days", models.PositiveIntegerField(help_text="Empty is for ever.", null=True)),
            ],
        ),
        migrations.RunSQL(DEFAULTS, migrations.RunSQL.noop),
    ]
