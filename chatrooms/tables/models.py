"""What describes users' tables. Their rows live in real PostgreSQL tables, outside the ORM."""

import secrets
import uuid

from django.conf import settings
from django.contrib.postgres.functions import RandomUUID
from django.db import models

from chatrooms.core.models import Chatroom


def new_column_id() -> str:
    return f"col_{secrets.token_hex(8)}"


class MemberAccess(models.TextChoices):
    NONE = "none"
    READ = "read"
    WRITE = "write"


class Table(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="tables")
    name = models.TextField()
    description = models.TextField(blank=True, default="")
    member_access = models.CharField(max_length=5, choices=MemberAccess, default=MemberAccess.READ)
    creator = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="created_tables")
    moderators = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="moderated_tables")
    unique_together = models.JSONField(default=list, blank=True)
    # The id of the column that names a record. Blank leaves the choice to `reads.labels`.
    label_id = models.CharField(max_length=20, blank=True, default="", db_default="")
    # Which records people who do not manage the table may read and write, as expressions that name things by id.
    read_rule = models.TextField(blank=True, default="")
    write_rule = models.TextField(blank=True, default="")
    rule_message = models.TextField(blank=True, default="")
    # Replaced whenever the table, its columns or its moderators change. Processes cache the table under this value.
    version = models.UUIDField(db_default=RandomUUID(), editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    deleted_at = models.DateTimeField(null=True, blank=True)
    # It was deleted too long ago to be restored, and its records are gone.
    is_erased = models.BooleanField(default=False, db_default=False)

    def __str__(self) -> str:
        return self.name


class Column(models.Model):
    id = models.CharField(primary_key=True, max_length=20, default=new_column_id, editable=False)
    table = models.ForeignKey(Table, models.CASCADE, related_name="columns")
    name = models.TextField()
    type = models.CharField(max_length=20)
    position = models.IntegerField()
    required = models.BooleanField(default=False)
    unique = models.BooleanField(default=False)
    default = models.JSONField(null=True, blank=True)
    scale = models.SmallIntegerField(null=True, blank=True)
    options = models.JSONField(default=list, blank=True)
    prefix = models.TextField(blank=True, default="")
    format = models.JSONField(null=True, blank=True)
    link_table = models.ForeignKey(Table, models.CASCADE, null=True, blank=True, related_name="+")
    # Both name columns by id, so that a rename breaks nothing.
    expression = models.TextField(blank=True, default="")
    rollup = models.JSONField(null=True, blank=True)
    published = models.BooleanField(default=False)
    # As the table's rules, for this column's cells.
    read_rule = models.TextField(blank=True, default="")
    write_rule = models.TextField(blank=True, default="")
    # Values logged before this moment have another type, so they cannot be put back.
    retyped_at = models.DateTimeField(null=True, blank=True)
    deleted_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name


class Counter(models.Model):
    """An autonumber's last value. Unlike a sequence, a row rolls back, so no gap is left."""

    column = models.OneToOneField(Column, models.CASCADE, primary_key=True, related_name="+")
    last = models.BigIntegerField(default=0)


class DataVersion(models.Model):
    """The version of a table's records, of a company's people, or of the members of a room's groups.

    The transaction that changes them replaces it: `writes_record` for a table, and triggers for the others. It is
    random, so that no value comes back after a restore. What has never changed has no row.
    """

    id = models.UUIDField(primary_key=True)
    version = models.UUIDField()


class StructureChange(models.Model):
    """When a table's columns or access rules last changed, as a number from the sequence that numbers runs.

    Triggers keep it, so that no way of changing them is missed.
    """

    table_id = models.UUIDField(primary_key=True)
    number = models.BigIntegerField()


class Tag(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="tags")
    name = models.TextField()
    tables = models.ManyToManyField(Table, blank=True, related_name="tags")

    def __str__(self) -> str:
        return self.name


class Group(models.Model):
    """Some of a room's people, whom an expression tests for with `in_group`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="groups")
    name = models.TextField()
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="room_groups")

    class Meta:
        constraints = (models.UniqueConstraint(fields=("chatroom", "name"), name="tables_group_name"),)

    def __str__(self) -> str:
        return self.name


class Dependency(models.Model):
    """Says that a command, trigger or rule needs a table, a column or a group."""

    id = models.BigAutoField(primary_key=True)
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=20)
    owner_id = models.CharField(max_length=64)
    name = models.TextField()
    table = models.ForeignKey(Table, models.CASCADE, null=True, related_name="+")
    column = models.ForeignKey(Column, models.CASCADE, null=True, related_name="+")
    group = models.ForeignKey(Group, models.CASCADE, null=True, related_name="+")

    class Meta:
        indexes = (models.Index(fields=("owner_id", "kind")),)


UNUSED_FILE = models.Q(is_used=False, message_count=0)


class Attachment(models.Model):
    """A stored file. Cells and messages refer to it by id, and are what grants a download."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+")
    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    name = models.TextField()
    size = models.BigIntegerField()
    content_type = models.CharField(max_length=255)
    path = models.CharField(max_length=255)
    # Set once a write or a run names it, and never cleared: an undo or an approval may need it again.
    is_used = models.BooleanField(default=False)
    # A message cannot be brought back, so it keeps a file only until it is deleted.
    message_count = models.PositiveIntegerField(db_default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = (models.Index(fields=("uploader",), condition=UNUSED_FILE, name="tables_unused_uploads"),)

    def __str__(self) -> str:
        return self.name
