from typing import Any

from django import template

from chatrooms.core.models import User
from commands.automation.oauth.addresses import destination_of
from commands.automation.oauth.grants import grants_of

register = template.Library()


@register.inclusion_tag("oauth/grants.html")
def connected_apps(user: User) -> dict[str, Any]:
    grants = grants_of(user).select_related("client", "chatroom").order_by("-created_at")
    return {"grants": [(grant, destination_of(grant.redirect_uri)) for grant in grants]}
