from django.contrib.postgres.functions import RandomUUID
from django.db import models
from django.db.models import Q
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce, Now

from chatrooms.core import json
from chatrooms.core.storage.fields import MessageField


class LeaseRow(models.Model):
    """Who is working on what. A row lives from acquiring to releasing, so a fence never repeats."""

    fence = models.BigAutoField(primary_key=True)
    key = models.TextField(unique=True)
    holder = models.TextField()
    expires_at = models.DateTimeField()

    class Meta:
        db_table = "jobs_lease"

    def __str__(self) -> str:
        return self.key


class Timer(models.Model):
    """A function to call at a given time."""

    id = models.BigAutoField(primary_key=True)
    key = models.TextField(db_index=True)
    due_at = models.DateTimeField(db_index=True)
    function = models.TextField()
    arguments = models.JSONField()

    def __str__(self) -> str:
        return self.key


class DeliveryStatus(models.TextChoices):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"
    # By a manager, who can queue it again.
    CANCELLED = "cancelled"
    # By an undo, for good.
    DROPPED = "dropped"


# The name of the trigger or callback that a delivery is for.
DELIVERY_NAME = Coalesce(KT("payload__name"), KT("payload__callback"), "handler", output_field=models.TextField())


class Delivery(models.Model):
    """A message in the outbox. While a worker holds it, `due_at` is when its lease ends."""

    id = models.UUIDField(primary_key=True, db_default=RandomUUID())
    room_id = models.UUIDField()
    run_id = models.UUIDField(null=True)
    position = models.IntegerField(db_default=0)
    handler = models.TextField()
    payload = models.JSONField(encoder=json.Encoder, decoder=json.Decoder)
    depth = models.SmallIntegerField(db_default=0)
    status = models.TextField(choices=DeliveryStatus, db_default="pending")
    attempts = models.IntegerField(db_default=0)
    result = MessageField(blank=True, db_default="")
    created_at = models.DateTimeField(db_default=Now())
    due_at = models.DateTimeField(db_default=Now())

    class Meta:
        db_table = "writes_delivery"
        verbose_name_plural = "deliveries"
        indexes = (
            models.Index(fields=("run_id", "position"), name="writes_delivery_by_run"),
            models.Index(
                "room_id",
                "handler",
                Coalesce(KT("payload__lane"), models.Value(""), output_field=models.TextField()),
                "due_at",
                "position",
                name="writes_delivery_lanes",
                condition=Q(status="pending"),
            ),
            models.Index(
                fields=("room_id", "status", "created_at"), name="writes_delivery_ended", condition=~Q(status="pending")
            ),
        )

    def __str__(self) -> str:
        return f"{self.handler} {self.id}"
