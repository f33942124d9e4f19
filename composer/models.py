import uuid

from django.conf import settings
from django.db import models

from chatrooms.core.models import Chatroom


class Thread(models.Model):
    """One conversation's latest checkpoint."""

    id = models.CharField(primary_key=True, max_length=80)
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    client_id = models.CharField(max_length=64)
    # Encrypted, because people paste callback secrets into the chat.
    sealed_checkpoint = models.TextField()
    sealed_title = models.TextField(db_default="")
    # What the person picked or corrected. It may hold records' values, so it is apart from what the agent reads.
    sealed_choices = models.TextField(db_default="")
    size_bytes = models.IntegerField()
    message_count = models.IntegerField()
    approval_id = models.CharField(max_length=32, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name = "conversation"

    def __str__(self) -> str:
        return self.id


class Outcome(models.TextChoices):
    RUNNING = "running"
    ANSWERED = "answered"
    AWAITING_APPROVAL = "awaiting_approval"
    SAVED = "saved"
    APPLIED = "applied"
    FAILED = "failed"
    LOST = "turn_lost"
    CANCELLED = "turn_cancelled"
    INTERNAL_ERROR = "internal_error"


class Turn(models.Model):
    """How a turn stands or ended. It outlives its thread, and holds none of the conversation."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    thread_id = models.CharField(max_length=80)
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    is_latest = models.BooleanField(default=True)
    outcome = models.CharField(max_length=20, choices=Outcome, default=Outcome.RUNNING)
    cause = models.TextField(blank=True)
    failure = models.CharField(max_length=30, blank=True, db_default="", help_text="The cause, as its user is told it.")
    saved = models.JSONField(null=True, blank=True)
    model_name = models.TextField("model", blank=True)
    model_calls = models.IntegerField(default=0)
    started_at = models.DateTimeField(auto_now_add=True, db_index=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["thread_id"], condition=models.Q(is_latest=True), name="one_latest_turn")
        ]
        indexes = [models.Index(fields=["user"], condition=models.Q(outcome="running"), name="running_turns")]

    def __str__(self) -> str:
        return self.id.hex
