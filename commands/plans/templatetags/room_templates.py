"""What other pages show of templates."""

from typing import Any

from django import template

from commands.plans.room_templates.catalog import TEMPLATES, Template
from commands.plans.room_templates.samples import find_samples

register = template.Library()


@register.simple_tag
def room_templates() -> tuple[Template, ...]:
    return TEMPLATES


@register.inclusion_tag("plans/samples.html", takes_context=True)
def sample_notice(context: template.RequestContext) -> dict[str, Any]:
    request = context["request"]
    just_added = next((each for each in TEMPLATES if each.key == request.GET.get("template")), None)
    count = find_samples(request.access).count if request.access.is_manager else 0
    return {"request": request, "count": count, "just_added": just_added}
