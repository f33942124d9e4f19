from uuid import uuid4

from django.db import models
from django.db.models.functions import Now

from chatrooms.core.models import Chatroom, User
from chatrooms.core.storage.fields import MessageField
from chatrooms.tables.models import Table


class ImportMapping(models.Model):
    """How a file with these headers last went into a table."""

    id = models.BigAutoField(primary_key=True)
    table = models.ForeignKey(Table, models.CASCADE, related_name="+")
    headers = models.JSONField()
    # The fields of an import, with the file's columns named by position and the table's by id.
    options = models.JSONField()

    def __str__(self) -> str:
        return ", ".join(self.headers)


class TransferStatus(models.TextChoices):
    UNFINISHED = "unfinished"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"


class Transfer(models.Model):
    """An import or export that a person started on a page. Only they see it."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    # The row outlasts its room and its user, until the sweep that also removes its files.
    chatroom = models.ForeignKey(Chatroom, models.SET_NULL, null=True, related_name="+")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    is_export = models.BooleanField(default=False)
    # The names of the files that were sent, or of the one that is made.
    title = models.TextField()
    # Null for an import into new tables.
    table_id = models.UUIDField(null=True)
    request = models.JSONField(default=dict)
    file_count = models.SmallIntegerField(default=0)
    language = models.TextField()
    status = models.TextField(choices=TransferStatus, default=TransferStatus.UNFINISHED)
    attempts = models.SmallIntegerField(default=0)
    error = MessageField(blank=True)
    run_id = models.UUIDField(null=True)
    # For each table: its id, and the counts of rows.
    results = models.JSONField(default=list)
    created_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return self.title

    @property
    def url(self) -> str:
        return f"/rooms/{self.chatroom_id}/tables/transfers/{self.id}"

    @property
    def is_unfinished(self) -> bool:
        return self.status == TransferStatus.UNFINISHED

    @property
    def paths(self) -> list[str]:
        """The paths of the transfer's files in the storage."""
        return [f"transfers/{self.id}-{place}" for place in range(self.file_count)]
