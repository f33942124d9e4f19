from typing import Any, ClassVar

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat, truncatechars
from django.utils.timesince import timesince

from chatrooms.core.admin.base import ModelAdmin
from chatrooms.core.admin.buttons import RowButtonsAdmin
from composer.administration import stored_threads
from composer.history import drop_thread
from composer.models import Outcome, Thread, Turn


class ReadOnlyAdmin(ModelAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return {name: action for name, action in super().get_actions(request).items() if name != "delete_selected"}


@admin.register(Thread)
class CheckpointAdmin(ReadOnlyAdmin, RowButtonsAdmin):
    list_display = ("room", "company", "user", "client_id", "message_count", "size", "age", "waiting", "buttons")
    list_display_links = None
    list_filter = ("updated_at",)
    search_fields = ("id", "chatroom__name__folded", "chatroom__company__name__folded", "user__username__folded")
    ordering = ("-updated_at",)
    exclude = ("sealed_checkpoint",)
    actions = ("reset_selected",)
    row_buttons: ClassVar = {"reset": "Reset"}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Thread]:
        return stored_threads()

    def delete_model(self, request: HttpRequest, obj: Thread) -> None:
        drop_thread(obj.id)

    def company(self, thread: Thread) -> str:
        return thread.chatroom.company.name

    @admin.display(ordering="size_bytes")
    def size(self, thread: Thread) -> str:
        return filesizeformat(thread.size_bytes)

    @admin.display(ordering="-updated_at")
    def age(self, thread: Thread) -> str:
        return timesince(thread.updated_at)

    @admin.display(boolean=True, description="awaiting approval")
    def waiting(self, thread: Thread) -> bool:
        return bool(thread.approval_id)

    def reset(self, request: HttpRequest, thread: Thread) -> None:
        drop_thread(thread.id)
        messages.success(request, "The conversation was reset. Saved commands are untouched.")

    @admin.action(description="Reset the selected conversations", permissions=["delete"])
    def reset_selected(self, request: HttpRequest, threads: QuerySet[Thread]) -> None:
        for thread in threads:
            drop_thread(thread.id)
        messages.success(request, f"{len(threads)} reset. Saved commands are untouched.")


class TroubleFilter(admin.SimpleListFilter):
    title = "trouble"
    parameter_name = "trouble"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Failed or lost")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Turn]) -> QuerySet[Turn]:
        trouble = (Outcome.FAILED, Outcome.LOST, Outcome.INTERNAL_ERROR)
        return queryset.filter(outcome__in=trouble) if self.value() else queryset


@admin.register(Turn)
class TurnAdmin(ReadOnlyAdmin):
    list_display = ("started_at", "outcome", "short_cause", "room", "user", "model_name", "model_calls", "seconds")
    list_filter = (TroubleFilter, "outcome", "started_at")
    list_select_related = ("chatroom", "user")
    search_fields = ("thread_id", "chatroom__name__folded", "user__username__folded", "cause")
    ordering = ("-started_at",)
    fields = readonly_fields = (
        *("id", "conversation", "room", "user", "outcome", "cause", "failure", "saved"),
        *("model_name", "model_calls", "started_at", "finished_at"),
    )

    def conversation(self, turn: Turn) -> str:
        return turn.thread_id

    @admin.display(description="cause")
    def short_cause(self, turn: Turn) -> str:
        return truncatechars(turn.cause, 160)

    def seconds(self, turn: Turn) -> str:
        return f"{(turn.finished_at - turn.started_at).total_seconds():.1f}" if turn.finished_at else ""
