import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q

from chatrooms.core.models import Chatroom

ICONS = {"grid": "table", "board": "board", "calendar": "calendar"}


class Shareable(models.Model):
    """Something that its author keeps to themselves, or shares with the room."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    name = models.TextField()
    description = models.TextField(blank=True, default="")
    shared = models.BooleanField(default=False)
    version = models.IntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        abstract = True
        constraints = [
            models.UniqueConstraint("chatroom", "name", condition=Q(shared=True), name="%(class)s_shared_name"),
            models.UniqueConstraint(
                "chatroom", "author", "name", condition=Q(shared=False), name="%(class)s_personal_name"
            ),
        ]

    def __str__(self) -> str:
        return self.name


class SavedView(Shareable):
    # It stops nobody from deleting a column: it says so instead, and works again if the column is restored.
    query = models.JSONField()
    """By ids, so that a rename breaks nothing."""
    table_id = models.UUIDField()
    """The table at the bottom of the query's `from`. Only those who may read it see the view."""
    chart = models.CharField(max_length=20, default="auto")
    layout = models.JSONField(null=True, blank=True)
    """For a grid, a board or a calendar, with columns and commands by id. Without one the view is a result."""

    @property
    def icon(self) -> str:
        return ICONS[self.layout["kind"]] if self.layout else "chart-bar"
