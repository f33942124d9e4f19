"""Runs, their changes, and what waits on them.

There are no foreign keys here: each would cost every write a lookup and a row lock.
"""

import uuid
from collections.abc import Collection
from typing import Any, Self

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q
from django.db.models.expressions import RawSQL

from chatrooms.core import json
from chatrooms.core.storage.fields import MessagesJSONField
from chatrooms.tables.writes.key_order import in_order


def _exact_json(**options: Any) -> "models.JSONField[Any, Any]":
    return models.JSONField(encoder=json.Encoder, decoder=json.Decoder, **options)


class RunStatus(models.TextChoices):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    PENDING_APPROVAL = "pending_approval"
    REJECTED = "rejected"


class Run(models.Model):
    """One write, whatever path it took."""

    id = models.UUIDField(primary_key=True)
    # Drawn once the locks are held, so it orders the runs that wrote any one table.
    number = models.BigIntegerField()
    room_id = models.UUIDField()
    user_id = models.UUIDField()
    kind = models.TextField()
    title = models.TextField()
    command_id = models.UUIDField(null=True)
    revision = models.IntegerField(null=True)
    source = models.TextField()
    depth = models.SmallIntegerField()
    table_ids = ArrayField(models.UUIDField())
    status = models.TextField(choices=RunStatus)
    inputs = _exact_json()
    output = _exact_json(null=True)
    output_order = models.JSONField(null=True)
    error = MessagesJSONField(null=True, encoder=json.Encoder, decoder=json.Decoder)
    idempotency_key = models.TextField(null=True)
    request_digest = models.TextField(null=True)
    approver_ids = ArrayField(models.UUIDField(), null=True)
    # The undo that is in effect. It is cleared when that undo is itself undone.
    undone_by = models.UUIDField(null=True)
    requested_at = models.DateTimeField()
    finished_at = models.DateTimeField()
    # A hash that groups runs by room, command, status, tables and approvers. The log's filters and rights treat all the
    # runs of a cohort alike, except that a requester always sees their own.
    cohort = models.GeneratedField(
        expression=RawSQL(
            "hash_array_extended(table_ids || approver_ids || ARRAY[room_id, command_id], hashtext(status))", ()
        ),
        output_field=models.BigIntegerField(),
        db_persist=True,
    )

    class Meta:
        indexes = (
            models.Index(fields=("room_id", "number"), name="writes_run_by_room"),
            models.Index(fields=("room_id", "cohort", "number"), name="writes_run_room_cohorts"),
            models.Index(fields=("user_id", "cohort", "number"), name="writes_run_user_cohorts"),
            models.Index(
                fields=("room_id", "status", "number"),
                name="writes_run_unfinished",
                condition=~Q(status="succeeded"),
            ),
        )
        constraints = (
            models.UniqueConstraint(
                fields=("room_id", "idempotency_key", "user_id"),
                name="writes_run_key",
                condition=Q(idempotency_key__isnull=False),
            ),
        )

    def __str__(self) -> str:
        return self.title

    @property
    def asker_id(self) -> uuid.UUID | None:
        """Who may not decide on it. Through a form or a webhook a stranger asks, not its publisher."""
        return None if self.source in ("form", "webhook") else self.user_id

    @classmethod
    def from_db(cls, db: str | None, field_names: Collection[str], values: Collection[Any]) -> Self:
        """Whoever reads a run gets its output in the declared order."""
        run = super().from_db(db, field_names, values)
        if "output" in field_names:
            run.output = in_order(run.output, run.output_order)
        return run


class Change(models.Model):
    """The net effect of one run on one record. An image is the whole row, by column id.

    With `last_id`, the entry stands for a range of inserted records and has no images.
    """

    pk = models.CompositePrimaryKey("table_id", "record_id", "run_number")
    run_number = models.BigIntegerField()
    record_id = models.BigIntegerField()
    table_id = models.UUIDField()
    position = models.IntegerField()
    last_id = models.BigIntegerField(null=True)
    before = _exact_json(null=True)
    after = _exact_json(null=True)

    class Meta:
        indexes = (
            models.Index(fields=("run_number", "position"), name="writes_change_by_run"),
            models.Index(
                fields=("table_id", "last_id"),
                name="writes_change_ranges",
                condition=Q(last_id__isnull=False),
            ),
        )


class Horizon(models.Model):
    """How far a room's log is pruned: runs up to this number have lost their changes."""

    room_id = models.UUIDField(primary_key=True)
    number = models.BigIntegerField()
    # For each table's id, the number of its last successful run that has been removed from the log altogether.
    removed = models.JSONField(default=dict, db_default={})


class ApprovalRule(models.Model):
    table_id = models.UUIDField(primary_key=True)
    room_id = models.UUIDField(db_index=True)
    operations = ArrayField(models.TextField())
    condition = models.TextField(blank=True, default="")
    approver_ids = ArrayField(models.UUIDField(), default=list)
    approvers = models.TextField(blank=True, default="")


class Watch(models.Model):
    """Queues a message for each record that a write changes in a given way."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    table_id = models.UUIDField()
    room_id = models.UUIDField(db_index=True)
    operation = models.TextField()
    condition = models.TextField(blank=True, default="")
    handler = models.TextField()
    payload = _exact_json(default=dict)


class Approval(models.Model):
    """What a run that had to wait needs in order to be decided and run again."""

    run_id = models.UUIDField(primary_key=True)
    # Those who have yet to answer. Empty once the run is decided.
    waiting_ids = ArrayField(models.UUIDField())
    approved_by = ArrayField(models.UUIDField(), default=list)
    rejected_by = models.UUIDField(null=True)
    reason = models.TextField(blank=True, default="")
    # Of the gated changes that the approvers were shown.
    fingerprint = models.TextField()
    hooks = _exact_json(default=list)

    class Meta:
        indexes = (
            GinIndex(
                fields=("waiting_ids",), name="writes_approval_waiting", condition=~Q(waiting_ids=[]), fastupdate=False
            ),
        )


class HeldChange(models.Model):
    """A change that a waiting run would make."""

    pk = models.CompositePrimaryKey("run_id", "position")
    run_id = models.UUIDField()
    position = models.IntegerField()
    table_id = models.UUIDField()
    record_id = models.BigIntegerField()
    before = _exact_json(null=True)
    after = _exact_json(null=True)
    gated = models.BooleanField()


class HeldRow(models.Model):
    """A row of a waiting import or bulk write."""

    pk = models.CompositePrimaryKey("run_id", "position")
    run_id = models.UUIDField()
    position = models.IntegerField()
    image = _exact_json()
