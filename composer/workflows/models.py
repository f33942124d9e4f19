import uuid

from django.db import models
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from chatrooms.core.models import Chatroom, User
from chatrooms.core.storage.fields import MessageField


class Status(models.TextChoices):
    RUNNING = "running", _("Running")
    WAITING = "waiting", pgettext_lazy("workflow", "Waiting")
    COMPLETED = "completed", _("Finished")
    FAILED = "failed", _("Failed")
    STOPPED = "stopped", _("Stopped")


ACTIVE = (Status.RUNNING, Status.WAITING)


class WorkflowRun(models.Model):
    """Rewritten by every commit, so what is large and fixed lives in `RunRequest`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    actor_id = models.UUIDField(default=uuid.uuid4, help_text="Shared by the runs that continue one another.")
    starter = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, null=True, related_name="+", db_index=False)
    workflow_name = models.TextField()
    title = models.TextField(help_text="The start of the prompt.")
    command_id = models.TextField()
    status = models.TextField(choices=Status, default=Status.RUNNING)
    fence = models.BigIntegerField(null=True, help_text="The fencing number of the one lease that may write.")
    version = models.BigIntegerField(default=0)
    last_event_id = models.BigIntegerField(default=0)
    frame_bytes = models.BigIntegerField(default=0)
    counts = models.JSONField(default=dict)
    output = models.TextField(default="")
    error = MessageField(default="")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        indexes = [
            models.Index(fields=["starter", "-created_at"]),
            models.Index(fields=["chatroom", "-created_at"]),
            models.Index(fields=["actor_id", "-created_at"], name="workflow_runs_of_an_actor"),
            models.Index(fields=["starter"], condition=models.Q(status__in=ACTIVE), name="unfinished_workflow_runs"),
        ]


class RunRequest(models.Model):
    run = models.OneToOneField(WorkflowRun, models.CASCADE, primary_key=True, related_name="request")
    prompt = models.TextField()
    media = models.JSONField()
    metadata = models.JSONField()
    bundle = models.JSONField(help_text="YAML by case-folded workflow name.")
    entry = models.TextField()
    session_id = models.TextField()


class MemoryNode(models.Model):
    """One piece of a run's state. A commit writes only the pieces that changed."""

    pk = models.CompositePrimaryKey("run", "number")
    run = models.ForeignKey(WorkflowRun, models.CASCADE, related_name="+", db_index=False)
    number = models.IntegerField()
    content = models.TextField()


class FrameBatch(models.Model):
    """The frames of one commit, a line of JSON each. Their ids count up to `last_id`."""

    pk = models.CompositePrimaryKey("run", "last_id")
    run = models.ForeignKey(WorkflowRun, models.CASCADE, related_name="+", db_index=False)
    last_id = models.BigIntegerField()
    size = models.IntegerField(help_text="Of the lines, before compression.")
    compressed_lines = models.BinaryField()


class Wait(models.Model):
    """A step that waits for a person or a signal. Whoever sets `answer` first decides it."""

    id = models.UUIDField(primary_key=True)
    run = models.ForeignKey(WorkflowRun, models.CASCADE, related_name="waits")
    step_id = models.TextField()
    kind = models.TextField()
    signal_name = models.TextField()
    expires_at = models.DateTimeField(null=True)
    answer = models.JSONField(null=True)
    objection = MessageField(db_default="", help_text="Why the question is being asked again.")
    created_at = models.DateTimeField(auto_now_add=True)


class AbandonedCall(models.Model):
    """A command that a step gave up on before it answered. If it turns out to need approval, it is withdrawn."""

    key = models.UUIDField(primary_key=True, help_text="Its idempotency key.")
    run = models.ForeignKey(WorkflowRun, models.CASCADE, related_name="+")


class EarlySignal(models.Model):
    run = models.ForeignKey(WorkflowRun, models.CASCADE, related_name="early_signals")
    step_id = models.TextField()
    name = models.TextField()
    payload = models.TextField()
    expires_at = models.DateTimeField()


class SavedWorkflow(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+", db_index=False)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    name = models.TextField()
    description = models.TextField()
    step_types = models.JSONField(help_text="Kept beside the YAML so that a catalog need not parse it.")
    yaml = models.TextField()
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint("chatroom", Lower("name"), name="saved_workflow_name")]
