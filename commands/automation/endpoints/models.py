import uuid

from django.db import models

from chatrooms.core import json
from chatrooms.core.models import User
from chatrooms.core.storage.fields import MessageField
from commands.automation.models import InRoom
from commands.models import Command


class Endpoint(InRoom):
    """An address at which anyone can run a command as `publisher`.

    Processes keep it under the room's schema version, so it is changed only in a schema change.
    """

    class Kind(models.TextChoices):
        FORM = "form"
        WEBHOOK = "webhook"

    command = models.ForeignKey(Command, models.CASCADE, related_name="+")
    publisher = models.ForeignKey(User, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=200)
    token_digest = models.CharField(max_length=64, unique=True)
    sealed_token = models.TextField()
    agreed = models.CharField(max_length=64, help_text="The fingerprint of the terms that the publisher agreed to.")
    show_output = models.BooleanField(default=False)
    revoked_at = models.DateTimeField(null=True)

    # A form's.
    description = models.TextField(blank=True)
    thanks = models.TextField(blank=True)
    choices = models.JSONField(default=dict, help_text="By link input, `[id, label]` for each published record.")
    left_out = models.JSONField(default=list, help_text="The paths of the optional inputs that it does not ask for.")

    # A webhook's.
    inputs = models.JSONField(default=dict, encoder=json.Encoder, decoder=json.Decoder)
    dedupe = models.TextField(blank=True)
    sample = models.TextField(blank=True)
    signature = models.JSONField(null=True)
    sealed_secret = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name


class Call(models.Model):
    """One request to a webhook. Once it has a run, that run says how it ended."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    # A constraint would make every call lock the endpoint's row.
    endpoint = models.ForeignKey(Endpoint, models.CASCADE, related_name="+", db_constraint=False, db_index=False)
    received_at = models.DateTimeField()
    replayed_at = models.DateTimeField(null=True)
    body = models.BinaryField(null=True, help_text="Null if its signature or its size was refused.")
    key = models.TextField(null=True, help_text="The idempotency key that its headers gave.")
    run_id = models.UUIDField(null=True)
    repeated = models.BooleanField(default=False)
    http_status = models.SmallIntegerField()
    error = models.TextField(blank=True)
    message = MessageField(blank=True)

    class Meta:
        indexes = (models.Index(fields=("endpoint", "received_at"), name="endpoints_call_by_time"),)
