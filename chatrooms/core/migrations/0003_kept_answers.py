from django.db import migrations, models
from django.db.models.functions import Now


class Migration(migrations.Migration):
    dependencies = [("core", "0002_owners_and_credential_salt")]

    operations = [
        migrations.CreateModel(
            name="KeptAnswer",
            fields=[
                ("slot", models.TextField(primary_key=True, serialize=False)),
                ("request_digest", models.TextField()),
                ("sealed_answer", models.TextField()),
                ("created_at", models.DateTimeField(db_default=Now(), db_index=True)),
            ],
        ),
    ]
