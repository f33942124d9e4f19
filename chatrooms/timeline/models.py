from django.db import models
from django.db.models import Q

from chatrooms.core import json
from chatrooms.core.models import Chatroom, Entity, User


class Message(Entity):
    """With a record, it is a comment. A deleted one keeps its place and loses all that it said."""

    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+", db_index=False)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    number = models.BigIntegerField(help_text="From the sequence that numbers runs, so it has a place among them.")
    text = models.TextField(blank=True)
    reply_to = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="+", db_constraint=False)
    table_id = models.UUIDField(null=True)
    record_id = models.BigIntegerField(null=True)
    files = models.JSONField(default=list, help_text="As an attachment cell holds them.")
    mentions = models.JSONField(default=dict, help_text="The id of each person who was told, by username.")
    answer = models.JSONField(null=True, encoder=json.Encoder, decoder=json.Decoder, help_text="Its query is by ids.")
    edited_at = models.DateTimeField(null=True)
    is_deleted = models.BooleanField(default=False)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("chatroom", "number"), name="messages_of_room"),)
        indexes = (
            models.Index(
                fields=("table_id", "record_id", "number"), condition=~Q(table_id=None), name="comments_of_record"
            ),
            models.Index(fields=("chatroom", "edited_at"), condition=~Q(edited_at=None), name="messages_by_edit"),
        )

    def __str__(self) -> str:
        return self.text


class ReadMark(models.Model):
    """A person has read a room's messages up to this number."""

    pk = models.CompositePrimaryKey("chatroom_id", "user_id")
    chatroom = models.ForeignKey(Chatroom, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    number = models.BigIntegerField()
