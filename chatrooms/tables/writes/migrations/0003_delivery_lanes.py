from django.db import migrations, models
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Coalesce


class Migration(migrations.Migration):
    dependencies = [("writes", "0002_functions")]

    operations = [
        migrations.RemoveIndex(model_name="delivery", name="writes_delivery_due"),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                models.F("room_id"),
                models.F("handler"),
                Coalesce(KeyTextTransform("lane", "payload"), models.Value(""), output_field=models.TextField()),
                models.F("due_at"),
                models.F("position"),
                condition=models.Q(status="pending"),
                name="writes_delivery_lanes",
            ),
        ),
    ]
