from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tables", "0009_files_in_messages")]

    operations = [
        migrations.AddField(
            model_name="table", name="is_erased", field=models.BooleanField(db_default=False, default=False)
        ),
    ]
