from collections.abc import Callable
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.db.models import F, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce, Concat
from django.http import HttpRequest
from django.utils.html import format_html

from chatrooms.core.admin.base import ModelAdmin
from chatrooms.core.admin.buttons import RowButtonsAdmin
from chatrooms.core.errors import Refusal
from composer.llm import catalog, quotas
from composer.llm.calls.trial import try_model
from composer.llm.forms import CatalogModelForm, JobPinForm, NewQuotaForm
from composer.llm.models import CatalogModel, JobPin, Quota, Usage


@admin.register(CatalogModel)
class CatalogModelAdmin(RowButtonsAdmin):
    form = CatalogModelForm
    list_display = ("name", "provider", "model", "has_key", "enabled", "pinned_for", "buttons")
    search_fields = ("name__folded", "model")
    row_buttons: ClassVar = {"test": "Test", "pin": "Pin for both jobs"}

    def get_queryset(self, request: HttpRequest) -> QuerySet[CatalogModel]:
        return CatalogModel.objects.prefetch_related("pins")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        # Workflows name models, so a rename would break them.
        return ("name",) if obj else ()

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        entry = catalog.save_model(**{"name": obj.name, **form.cleaned_data})
        obj.pk = entry.pk
        if jobs := self.pinned_for(entry):
            try:
                catalog.usable_choice(entry)
            except Refusal as refusal:
                messages.warning(request, f"{refusal.message} Until another is pinned, these will not work: {jobs}.")

    @admin.display(boolean=True, description="API key")
    def has_key(self, entry: CatalogModel) -> bool:
        return bool(entry.sealed_api_key)

    def pinned_for(self, entry: CatalogModel) -> str:
        return ", ".join(map(str, entry.pins.all()))

    def test(self, request: HttpRequest, entry: CatalogModel) -> None:
        trial = try_model(entry)
        level = messages.SUCCESS if trial.ok else messages.ERROR
        messages.add_message(request, level, f"{trial.message} ({trial.seconds} s)")

    def pin(self, request: HttpRequest, entry: CatalogModel) -> None:
        for job in catalog.JOBS:
            catalog.pin_model(job, entry.name)
        messages.success(request, f"The assistant and workflows now use {entry.name}.")


@admin.register(JobPin)
class JobPinAdmin(ModelAdmin):
    form = JobPinForm
    list_display = ("job", "model")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("job",) if obj else ()

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        catalog.pin_model(obj.job, obj.model.name)


def _with_owners(rows: QuerySet[Any]) -> QuerySet[Any]:
    names = []
    for scope, model in quotas.SCOPE_MODELS.items():
        name = "username" if scope == "user" else "name"
        shown = F(name) if scope == "company" else Concat(name, Value(" ("), "company__name", Value(")"))
        names.append(Subquery(model._base_manager.filter(pk=OuterRef("scope_id")).values(shown=shown)))
    return rows.annotate(owner_name=Coalesce(*names))


class BudgetedAdmin(ModelAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return _with_owners(super().get_queryset(request))

    @admin.display(description="applies to")
    def owner(self, row: Any) -> str:
        return row.owner_name or str(row.scope_id)


@admin.register(Quota)
class QuotaAdmin(BudgetedAdmin):
    list_display = ("owner", "scope", "category", "used_this_month", "limit")
    list_filter = ("scope", "category")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Quota]:
        return _with_owners(quotas.quotas_with_usage()).order_by("-id")

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any) -> Any:
        return super().get_form(request, obj, change, **options, **({} if obj else {"form": NewQuotaForm}))

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("owner", "category", "used_this_month") if obj else ()

    def get_exclude(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("scope", "scope_id")

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        quotas.set_quota(obj.scope, obj.scope_id, obj.category, obj.monthly_tokens)
        obj.pk = Quota.objects.get(scope_id=obj.scope_id, category=obj.category).pk

    @admin.display(description="monthly tokens", ordering="monthly_tokens")
    def limit(self, quota: Quota) -> str:
        return f"{quota.monthly_tokens:,}"

    def used_this_month(self, quota: Any) -> str:
        return format_html(
            '<meter value="{}" max="{}" high="{}" optimum="0" aria-hidden="true"></meter> {}',
            quota.used_tokens,
            quota.monthly_tokens,
            quota.monthly_tokens * 4 // 5,
            f"{quota.used_tokens:,}",
        )


def _count_column(field: str) -> Callable[[Usage], str]:
    @admin.display(description=field.replace("_", " "), ordering=field)
    def column(usage: Usage) -> str:
        return f"{getattr(usage, field):,}"

    column.__name__ = field
    return column


@admin.register(Usage)
class UsageAdmin(BudgetedAdmin):
    list_display = (
        *("month_shown", "owner", "scope", "category"),
        *map(_count_column, ("requests", "input_tokens", "output_tokens")),
    )
    list_filter = ("scope", "category")
    list_display_links = None
    list_per_page = 50
    ordering = ("-month", (F("input_tokens") + F("output_tokens")).desc())

    @admin.display(description="month", ordering="month")
    def month_shown(self, usage: Usage) -> str:
        return f"{usage.month:%B %Y}"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
