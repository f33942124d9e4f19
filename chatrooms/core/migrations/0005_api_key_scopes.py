from django.contrib.postgres.fields import ArrayField
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0004_worded_messages")]

    operations = [
        migrations.AddField("apikey", "scopes", ArrayField(models.TextField(), blank=True, null=True)),
        migrations.AddField("apikey", "command_ids", ArrayField(models.UUIDField(), blank=True, null=True)),
    ]
