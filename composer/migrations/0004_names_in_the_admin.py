from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("composer", "0003_assistant"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="thread",
            options={"verbose_name": "conversation"},
        ),
    ]
