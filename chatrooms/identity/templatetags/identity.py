from django import template

from chatrooms.identity.sso.providers import enabled_providers

register = template.Library()


@register.simple_tag
def any_provider() -> bool:
    return enabled_providers().exists()
