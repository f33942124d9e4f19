from django.contrib.postgres.functions import RandomUUID
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tables", "0002_expression_helpers")]

    operations = [migrations.AddField("table", "version", models.UUIDField(db_default=RandomUUID(), editable=False))]
