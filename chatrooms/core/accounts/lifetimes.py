from django.utils.translation import gettext_lazy as _

from chatrooms.core.lifetimes import Kind, delete_in_batches, usage_of
from chatrooms.core.models import Notification

NOTIFICATIONS = Kind(
    name="notifications",
    title=_("Notifications"),
    advice=_("Read or not. Whatever waits for someone stays in their inbox."),
    suggested_days=90,
    remove=lambda cutoff: delete_in_batches(Notification.objects.filter(created_at__lt=cutoff)),
    usage=lambda room_id: usage_of(Notification.objects.filter(chatroom=room_id)),
)
