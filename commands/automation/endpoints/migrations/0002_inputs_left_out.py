from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("endpoints", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="endpoint",
            name="left_out",
            field=models.JSONField(
                default=list, help_text="The paths of the optional inputs that it does not ask for."
            ),
        ),
    ]
