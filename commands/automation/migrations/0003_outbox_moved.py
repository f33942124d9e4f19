from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("automation", "0002_webhook_lanes"), ("jobs", "0003_outbox")]
    run_before = [("writes", "0008_outbox_moved")]

    # A proxy has no table, and its base changes only by making it again.
    operations = [
        migrations.DeleteModel("Delivery"),
        migrations.CreateModel(
            name="Delivery",
            fields=[],
            options={"verbose_name_plural": "deliveries", "proxy": True, "indexes": [], "constraints": []},
            bases=("jobs.delivery",),
        ),
    ]
