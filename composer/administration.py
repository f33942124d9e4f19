"""What an operator can do with threads, none of which shows a conversation."""

from datetime import datetime, timedelta
from typing import Self
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field, model_validator

from chatrooms.core.schemas import Listing, Paging, Shape
from chatrooms.core.web.paging import page_of
from composer.history import drop_thread
from composer.models import Thread
from composer.threads.checkpoints import require_checkpoints


class CheckpointOut(Shape):
    thread_id: str
    company_id: UUID
    chatroom_id: UUID
    user_id: UUID
    client_id: str
    size_bytes: int
    message_count: int
    awaiting_approval: bool
    created_at: datetime
    updated_at: datetime
    age_seconds: int = Field(description="Since the conversation last changed.")


class CheckpointFilter(Shape):
    """A thread must match all that are given."""

    thread_id: str | None = None
    chatroom_id: UUID | None = None
    company_id: UUID | None = None
    older_than_days: int | None = Field(None, ge=0, le=36_500)

    @model_validator(mode="after")
    def _at_least_one(self) -> Self:
        if not self.model_dump(exclude_none=True):
            raise ValueError("send at least one of thread_id, chatroom_id, company_id or older_than_days")
        return self


class ResetOut(Shape):
    deleted: int


def stored_threads() -> QuerySet[Thread]:
    return Thread.objects.select_related("chatroom__company", "user").defer("sealed_checkpoint")


def list_checkpoints(paging: Paging) -> Listing[CheckpointOut]:
    require_checkpoints()
    return page_of(stored_threads(), paging, _show, "-created_at")


def reset_checkpoints(matching: CheckpointFilter) -> ResetOut:
    require_checkpoints()
    days = matching.older_than_days
    conditions = {
        "id": matching.thread_id,
        "chatroom": matching.chatroom_id,
        "chatroom__company": matching.company_id,
        "updated_at__lt": None if days is None else timezone.now() - timedelta(days=days),
    }
    threads = Thread.objects.filter(**{field: value for field, value in conditions.items() if value is not None})
    thread_ids = list(threads.values_list("id", flat=True))
    for thread_id in thread_ids:
        drop_thread(thread_id)
    return ResetOut(deleted=len(thread_ids))


def _show(thread: Thread) -> CheckpointOut:
    return CheckpointOut(
        thread_id=thread.id,
        company_id=thread.chatroom.company_id,
        chatroom_id=thread.chatroom_id,
        user_id=thread.user_id,
        client_id=thread.client_id,
        size_bytes=thread.size_bytes,
        message_count=thread.message_count,
        awaiting_approval=bool(thread.approval_id),
        created_at=thread.created_at,
        updated_at=thread.updated_at,
        age_seconds=int((timezone.now() - thread.updated_at).total_seconds()),
    )
