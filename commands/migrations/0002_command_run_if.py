from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("commands", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="command",
            name="run_if",
            field=models.TextField(
                blank=True, db_default="", default="", help_text="A condition on `$user`, by group ids."
            ),
        ),
    ]
