from functools import cached_property
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from chatrooms.core import json
from chatrooms.core.models import Chatroom, Entity, User

_LIVE = models.Q(deleted_at=None)


class Command(Entity):
    """A command as it stands. Deleting keeps the row, which its runs and revisions refer to."""

    class Visibility(models.TextChoices):
        PRIVATE = "private"
        CHATROOM = "chatroom"

    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="commands")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    visibility = models.CharField(max_length=10, choices=Visibility)
    agent_enabled = models.BooleanField(default=False)
    # No revision holds it, so going back to one cannot change it.
    run_if = models.TextField(blank=True, db_default="", default="", help_text="A condition on `$user`, by group ids.")
    # It outlasts renames, because agents and workflows hold on to it.
    agent_tool_name = models.CharField(max_length=64)
    revision = models.PositiveIntegerField(default=0)
    updated_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True, blank=True)

    # These are worked out by compiling, and include what the commands that it calls do.
    table_ids = ArrayField(models.UUIDField(), default=list)
    callee_ids = ArrayField(models.UUIDField(), default=list)
    api_tool_ids = ArrayField(models.TextField(), default=list)
    read_only = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint("chatroom", Lower("name"), condition=_LIVE, name="one_command_of_a_name"),
            models.UniqueConstraint("chatroom", "agent_tool_name", condition=_LIVE, name="one_tool_of_a_name"),
        ]

    def __str__(self) -> str:
        return self.name


class CommandRevision(Entity):
    """One save of a command. It never changes."""

    command = models.ForeignKey(Command, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    visibility = models.CharField(max_length=10, choices=Command.Visibility)
    agent_enabled = models.BooleanField(default=False)
    # Text, because jsonb would reorder the keys of `values` and `output`.
    source = models.TextField(help_text="The definition, by id and with its secrets redacted.")
    sealed_callbacks = models.JSONField(default=dict, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["command", "number"], name="one_revision_of_a_number")]

    def __str__(self) -> str:
        return f"{self.name}, revision {self.number}"

    @cached_property
    def definition(self) -> dict[str, Any]:
        return dict(json.loads(self.source))


def current_revisions() -> models.QuerySet[CommandRevision]:
    """The latest revision of each command that is not deleted, with that command."""
    latest = CommandRevision.objects.filter(number=models.F("command__revision"), command__deleted_at=None)
    return latest.select_related("command")
