import uuid

from django.db import models
from django.db.models.functions import Now

from chatrooms.core.models import Chatroom, User
from chatrooms.core.storage.fields import MessageField
from chatrooms.jobs.models import Delivery as OutboxMessage
from chatrooms.tables.models import Table
from commands.models import Command


class InRoom(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class ApiTool(InRoom):
    """A saved HTTP request that callbacks, triggers and workflows can name without seeing it."""

    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    sealed_request = models.TextField()
    open_to_workflows = models.BooleanField(default=False)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("chatroom", "name"), name="automation_tool_name"),)

    def __str__(self) -> str:
        return self.name


class SigningSecret(models.Model):
    """Signs a room's deliveries. After a rotation the previous secret signs too, for a while."""

    chatroom = models.OneToOneField(Chatroom, models.CASCADE, primary_key=True, related_name="+")
    sealed_secret = models.TextField()
    sealed_previous = models.TextField(blank=True)
    previous_expires_at = models.DateTimeField(null=True)


class Trigger(InRoom):
    """Its expressions name columns by id. It acts as `creator`, who last changed what it does."""

    table = models.ForeignKey(Table, models.CASCADE, related_name="+")
    creator = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    on = models.CharField(max_length=10)
    # A `FiringDate`, for one that fires by a date.
    date = models.JSONField(null=True)
    when = models.TextField(blank=True)
    actions = models.JSONField()
    enabled = models.BooleanField(default=True)
    # It was handed on, and its new creator has yet to agree that it acts as them.
    awaits_creator = models.BooleanField(default=False, db_default=False)

    def __str__(self) -> str:
        return self.name


class DateWatch(models.Model):
    """How far an enabled date trigger has got."""

    trigger = models.OneToOneField(Trigger, models.CASCADE, primary_key=True, related_name="+")
    checked_at = models.DateTimeField()
    # The table is searched again only when its version differs from this one, or `next_at` has come.
    version = models.TextField(blank=True)
    next_at = models.DateTimeField(null=True)
    last_error = MessageField(blank=True)


class DateFiring(models.Model):
    """A date that a trigger has fired for. It outlives the trigger, which an undo can bring back."""

    trigger_id = models.UUIDField()
    record_id = models.BigIntegerField()
    # The day, or the moment in UTC.
    value = models.TextField()
    fired_at = models.DateTimeField(db_default=Now(), db_index=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("trigger_id", "record_id", "value"), name="automation_fired"),)


class MailTurn(models.Model):
    """A room's mail that was tried in the last hour, which counts toward the rate."""

    delivery_id = models.UUIDField(primary_key=True)
    company_id = models.UUIDField(db_index=True)
    room_id = models.UUIDField()
    taken_at = models.DateTimeField()


class Schedule(InRoom):
    """It acts as `creator`, who last changed its command or inputs."""

    command = models.ForeignKey(Command, models.CASCADE, related_name="+")
    creator = models.ForeignKey(User, models.CASCADE, related_name="+")
    inputs = models.JSONField()
    cron = models.CharField(max_length=200)
    enabled = models.BooleanField(default=True)
    # It was handed on, and its new creator has yet to agree that it acts as them.
    awaits_creator = models.BooleanField(default=False, db_default=False)
    next_run_at = models.DateTimeField(null=True)
    last_run_at = models.DateTimeField(null=True)
    last_error = MessageField(blank=True)

    def __str__(self) -> str:
        return f"{self.command.name} ({self.cron})"


class Delivery(OutboxMessage):
    """The outbox, as operators see it."""

    class Meta:
        proxy = True
        verbose_name_plural = "deliveries"
