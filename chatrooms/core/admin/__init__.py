import uuid
from contextlib import nullcontext
from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import HttpRequest
from django.utils import timezone
from unfold.admin import TabularInline
from unfold.forms import AdminPasswordChangeForm, AuthenticationForm, UserChangeForm, UserCreationForm

from chatrooms.core.accounts.departments import check_renaming, tell_of_renaming
from chatrooms.core.accounts.ownership import access_changed, changing_account
from chatrooms.core.admin.base import ModelAdmin
from chatrooms.core.auth.sign_in import has_password, sign_out_everywhere
from chatrooms.core.errors import Refusal
from chatrooms.core.models import ApiKey, Chatroom, Company, Department, Membership, User
from chatrooms.core.permissions import people_with_access


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        try:
            return super().clean()
        except Refusal as refusal:
            raise ValidationError(refusal.message) from None


admin.site.unregister(Group)
admin.site.login_form = SignInForm


class Kept(ModelAdmin):
    """An admin for rows that tables, runs and logs refer to: they are disabled or hidden, never deleted or moved."""

    fixed_once_saved = ["company"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["id", *(name for name in self.fixed_once_saved if getattr(obj, name))] if obj else []


@admin.register(Company)
class CompanyAdmin(Kept):
    list_display = ["name", "time_zone", "created_at"]
    search_fields = ["name__folded"]
    ordering = ["name"]
    fixed_once_saved = []

    def save_model(self, request: HttpRequest, obj: Company, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if "time_zone" in form.changed_data:
            # Compiled commands hold the time zone.
            obj.chatrooms.update(schema_version=uuid.uuid4())


class DepartmentForm(ModelForm):
    def clean_name(self) -> str:
        try:
            if not self.instance._state.adding:
                check_renaming(self.instance, self.cleaned_data["name"])
        except Refusal as refusal:
            raise ValidationError(refusal.message) from None
        return str(self.cleaned_data["name"])


@admin.register(Department)
class DepartmentAdmin(Kept):
    form = DepartmentForm
    list_display = ["name", "company"]
    search_fields = ["name__folded", "company__name__folded"]
    ordering = ["name"]
    autocomplete_fields = ["company"]

    def save_model(self, request: HttpRequest, obj: Department, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if change and "name" in form.changed_data:
            tell_of_renaming(obj, form.initial["name"])


class OperatorFilter(admin.BooleanFieldListFilter):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.title = "operator"


@admin.register(User)
class UserAdmin(Kept, DjangoUserAdmin):
    form = UserChangeForm
    add_form = UserCreationForm
    change_password_form = AdminPasswordChangeForm
    list_display = ["username", "display_name", "company", "department", "role_shown", "is_active"]
    list_select_related = ["company", "department"]
    list_filter = ["role", "is_active", ("is_superuser", OperatorFilter)]
    search_fields = ["username__folded", "display_name__folded", "email__folded", "company__name__folded"]
    autocomplete_fields = ["company", "department"]
    filter_horizontal = []
    place = ("Company", {"fields": ["display_name", "email", "company", "department", "role"]})
    add_fieldsets = [(None, {"fields": ["username", "password1", "password2"]}), place]
    fieldsets = [(None, {"fields": ["username", "password", "is_active", "is_superuser"]}), place]  # type: ignore[list-item]

    @admin.display(description="role", ordering="role")
    def role_shown(self, user: User) -> str:
        roles = ["Operator" * user.is_superuser, user.get_role_display() if user.company_id else ""]
        return ", ".join(filter(None, roles))

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if db_field.name == "is_superuser":
            options |= {"label": "Operator", "help_text": "Can use the admin, for every company."}
        return super().formfield_for_dbfield(db_field, request, **options)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = obj.is_superuser
        with changing_account(obj.id) if change else nullcontext():
            super().save_model(request, obj, form, change)
        # Either change can bring someone who is signed in by password under a company that allows none.
        if {"is_superuser", "company"} & set(form.changed_data) and not has_password(obj):
            sign_out_everywhere(User.objects.filter(id=obj.id))


class MembershipInline(TabularInline):
    model = Membership
    autocomplete_fields = ["user"]
    extra = 0
    per_page = 20
    hide_title = True
    ordering = ["user__username"]


@admin.register(Chatroom)
class ChatroomAdmin(Kept):
    list_display = ["name", "company", "department", "creator", "deleted_at"]
    list_select_related = ["company", "department", "creator"]
    search_fields = ["name__folded", "company__name__folded"]
    ordering = ["name"]
    autocomplete_fields = ["company", "department", "creator"]
    inlines = [MembershipInline]
    actions = ["restore"]
    fixed_once_saved = ["company", "creator"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["name", "company", "department", "creator", *(["deleted_at", "id"] if obj else [])]

    def save_model(self, request: HttpRequest, obj: Chatroom, form: Any, change: bool) -> None:
        form.had_access = list(people_with_access(obj.id).filter(is_active=True))
        # Saving every field would put back a schema version that has moved since the room was read.
        obj.save(update_fields=form.changed_data if change else None)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        room = form.instance
        if not change:
            room.memberships.update_or_create(user=room.creator, defaults={"is_owner": True})
        access_changed(room.id, *form.had_access)

    @admin.action(description="Bring the selected rooms back")
    def restore(self, request: HttpRequest, rooms: QuerySet[Chatroom]) -> None:
        rooms.update(deleted_at=None)


@admin.register(ApiKey)
class ApiKeyAdmin(Kept):
    list_display = ["name", "user", "room", "scope_names", "read_only", "expires_at", "revoked_at"]
    list_select_related = ["user", "chatroom"]
    search_fields = ["name__folded", "user__username__folded"]
    list_display_links = None
    actions = ["revoke"]
    fixed_once_saved = ["user"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @admin.display(description="scopes")
    def scope_names(self, key: ApiKey) -> str:
        return ", ".join(key.scopes or ["no limit"])

    @admin.action(description="Revoke the selected keys")
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        keys.filter(revoked_at=None).update(revoked_at=timezone.now())
