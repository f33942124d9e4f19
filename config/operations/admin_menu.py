"""The admin's sidebar and first page, arranged by what an operator comes to do."""

from typing import Any

from django.http import HttpRequest

# Title, Material Symbols icon, address, and what it is for.
_GROUPS = {
    "Models": (
        ("Models", "smart_toy", "/admin/llm/catalogmodel/", "Add a model, test it and pin it."),
        ("Pins", "push_pin", "/admin/llm/jobpin/", "Which model does each job."),
        ("Usage", "bar_chart", "/admin/llm/usage/", "Who uses the tokens."),
        ("Quotas", "speed", "/admin/llm/quota/", "Limits on tokens, and this month's use."),
    ),
    "Health": (
        ("Queues", "stacks", "/admin/django_rq/dashboard/", "Waiting jobs and live workers."),
        ("Failed turns", "error", "/admin/composer/turn/?trouble=yes", "Why the assistant could not answer."),
        (
            "Failed deliveries",
            "sync_problem",
            "/admin/automation/delivery/?status__exact=failed",
            "Callbacks, webhooks and mail to retry.",
        ),
        ("Conversations", "forum", "/admin/composer/thread/", "Reset one that is stuck."),
    ),
    "People and rooms": (
        ("Companies", "domain", "/admin/core/company/", "Names and time zones."),
        ("Departments", "account_tree", "/admin/core/department/", "Add or rename one."),
        ("Users", "group", "/admin/core/user/", "Roles and passwords."),
        ("Sign-in providers", "login", "/admin/identity/provider/", "Each company's OpenID Connect sign-in."),
        ("Connected accounts", "link", "/admin/identity/identity/", "Who signs in through a provider."),
        ("Rooms", "meeting_room", "/admin/core/chatroom/", "Every company's rooms."),
        ("API keys", "key", "/admin/core/apikey/", "The keys that people have made."),
        ("Setup", "checklist", "/setup", "The first-run checklist."),
    ),
}


def navigation(request: HttpRequest) -> list[dict[str, Any]]:
    keys = ("title", "icon", "link", "purpose")
    return [
        {"title": title, "items": [dict(zip(keys, entry, strict=True)) for entry in entries]}
        for title, entries in _GROUPS.items()
    ]


def first_page(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    return context | {"title": "Administration", "groups": navigation(request)}
