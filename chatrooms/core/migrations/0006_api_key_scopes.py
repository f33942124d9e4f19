from django.contrib.postgres.fields import ArrayField
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0005_moved_sign_in")]

    operations = [
        migrations.AddField("apikey", "scopes", ArrayField(models.TextField(), blank=True, null=True)),
        migrations.AddField("apikey", "command_ids", ArrayField(models.UUIDField(), blank=True, null=True)),
    ]
