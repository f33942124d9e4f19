from collections.abc import Mapping
from typing import Any

from django.contrib import admin, messages
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest

from chatrooms.core.admin.buttons import RowButtonsAdmin
from chatrooms.core.models import Chatroom
from chatrooms.jobs.models import DeliveryStatus
from commands.automation.deliveries import retry_delivery
from commands.automation.models import Delivery


@admin.register(Delivery)
class DeliveryAdmin(RowButtonsAdmin):
    fields = ("id", "room", "run_id", "handler", "status", "attempts", "result", "created_at", "due_at")
    list_display = ("created_at", "room", "handler", "status", "attempts", "result", "buttons")
    list_filter = ("status", "handler")
    ordering = ("-created_at",)
    show_full_result_count = False
    actions = ("retry_selected",)
    row_buttons = {"retry": "Retry"}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        room_name = Chatroom.objects.filter(id=OuterRef("room_id")).values("name")
        return Delivery.objects.defer("payload").annotate(room_name=Subquery(room_name))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def room(self, delivery: Any) -> str:
        return delivery.room_name

    def buttons_for(self, obj: Delivery) -> Mapping[str, str]:
        return self.row_buttons if obj.status == DeliveryStatus.FAILED else {}

    def retry(self, request: HttpRequest, delivery: Delivery) -> None:
        retry_delivery(delivery.id)
        messages.success(request, "The delivery is queued again.")

    @admin.action(description="Retry the selected deliveries that failed")
    def retry_selected(self, request: HttpRequest, selected: QuerySet[Delivery]) -> None:
        failed = selected.filter(status=DeliveryStatus.FAILED).values_list("id", flat=True)
        retried = [retry_delivery(delivery_id) for delivery_id in failed]
        messages.success(request, f"Queued again: {len(retried)}.")
