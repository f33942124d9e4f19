from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0008_lifetimes"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="chatroom",
            options={"verbose_name": "room"},
        ),
    ]
