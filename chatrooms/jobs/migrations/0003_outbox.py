from django.contrib.postgres.functions import RandomUUID
from django.db import migrations, models
from django.db.models import Q
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce, Now

from chatrooms.core import json

STATUSES = [(status, status.title()) for status in ("pending", "delivered", "failed", "cancelled", "dropped")]
DELIVERY = migrations.CreateModel(
    name="Delivery",
    fields=[
        ("id", models.UUIDField(primary_key=True, serialize=False, db_default=RandomUUID())),
        ("room_id", models.UUIDField()),
        ("run_id", models.UUIDField(null=True)),
        ("position", models.IntegerField(db_default=0)),
        ("handler", models.TextField()),
        ("payload", models.JSONField(encoder=json.Encoder, decoder=json.Decoder)),
        ("depth", models.SmallIntegerField(db_default=0)),
        ("status", models.TextField(choices=STATUSES, db_default="pending")),
        ("attempts", models.IntegerField(db_default=0)),
        ("result", models.TextField(blank=True, db_default="")),
        ("created_at", models.DateTimeField(db_default=Now())),
        ("due_at", models.DateTimeField(db_default=Now())),
    ],
    options={
        "db_table": "writes_delivery",
        "verbose_name_plural": "deliveries",
        "indexes": [
            models.Index(fields=["run_id", "position"], name="writes_delivery_by_run"),
            models.Index(
                models.F("room_id"),
                models.F("handler"),
                Coalesce(KT("payload__lane"), models.Value(""), output_field=models.TextField()),
                models.F("due_at"),
                models.F("position"),
                name="writes_delivery_lanes",
                condition=Q(status="pending"),
            ),
            models.Index(
                fields=["room_id", "status", "created_at"], name="writes_delivery_ended", condition=~Q(status="pending")
            ),
        ],
    },
)


class Migration(migrations.Migration):
    """The model moves here from `writes`, whose migrations made its table."""

    dependencies = [("jobs", "0002_moved_functions"), ("writes", "0007_output_order_and_cancelling")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=[DELIVERY])]
