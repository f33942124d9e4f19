from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import Field

from chatrooms.core.accounts.notifications import mark_read, notifications_of
from chatrooms.core.web.paging import page_of
from chatrooms.core.web.rest import ApiView, Listing, Paging, Shape, operation


class NotificationOut(Shape):
    id: int
    chatroom_id: UUID | None
    kind: str
    message: str
    data: dict[str, Any]
    created_at: datetime
    read_at: datetime | None


class NotificationsRead(Shape):
    ids: list[int] | None = Field(None, max_length=1000, description="Leave out to mark all of them.")


class NotificationsView(ApiView):
    reading_scopes = ("read",)

    @operation(Listing[NotificationOut])
    def get(self, query: Paging) -> Listing[NotificationOut]:
        """List my notifications, newest first"""
        return page_of(notifications_of(self.user), query, NotificationOut.of, order="-id")


class NotificationsReadView(ApiView):
    writing_scopes = ("write",)

    @operation()
    def post(self, body: NotificationsRead) -> None:
        """Mark notifications as read"""
        mark_read(self.user, body.ids)
