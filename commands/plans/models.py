from django.contrib.postgres.fields import ArrayField
from django.db import models

from chatrooms.core import json
from chatrooms.core.models import Chatroom, Entity, User
from chatrooms.tables.models import Table


class AppliedPlan(Entity):
    """One entry of a room's history of structure."""

    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    title = models.TextField(blank=True)
    source = models.TextField(help_text="api, assistant, composer, import, template or hand")
    changes = models.JSONField(encoder=json.Encoder, decoder=json.Decoder, help_text="Each as `Change.stored` has it.")
    run_ids = ArrayField(models.UUIDField(), default=list, help_text="Its starting records, then its `run`.")
    writes_digest = models.TextField(blank=True, help_text="Tells when the same writes are applied again.")
    sealed_journal = models.TextField(blank=True, help_text="What an undo needs. Emptied when it is too old for one.")
    last_run_number = models.BigIntegerField(default=0, help_text="Runs with a higher number came after it.")
    undone_at = models.DateTimeField(null=True, blank=True)
    undone_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        indexes = (
            models.Index(fields=("chatroom", "-created_at"), name="plans_by_room"),
            models.Index(fields=("created_at",), condition=~models.Q(sealed_journal=""), name="plans_with_a_journal"),
        )

    def __str__(self) -> str:
        return self.title


class KeptValue(models.Model):
    """A cell as it was before a plan converted its column. Converting back would not always give the same."""

    pk = models.CompositePrimaryKey("plan_id", "column_id", "record_id")
    plan_id = models.UUIDField()
    column_id = models.TextField()
    record_id = models.BigIntegerField()
    value = models.TextField(help_text="As PostgreSQL writes it.")


class Origin(Entity):
    """Says that an import brought a thing from another room, and how it left it."""

    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+", db_index=False)
    source = models.TextField(help_text="The key of the room that the file came from.")
    kind = models.TextField()
    key = models.TextField()
    thing_id = models.TextField()
    written = models.JSONField(encoder=json.Encoder, decoder=json.Decoder, help_text="What the file said of it.")
    digests = models.JSONField(help_text="Of each of its keys after the import, by ids.")

    class Meta:
        constraints = (models.UniqueConstraint(fields=("chatroom", "source", "kind", "key"), name="plans_origin_key"),)

    def __str__(self) -> str:
        return f"{self.kind} {self.key}"


class Sample(models.Model):
    """A record that a template brought, as it brought it."""

    pk = models.CompositePrimaryKey("table_id", "record_id")
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+")
    table = models.ForeignKey(Table, models.CASCADE, related_name="+", db_index=False)
    record_id = models.BigIntegerField()
    version = models.BigIntegerField()
    label = models.TextField()
