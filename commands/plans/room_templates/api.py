from django.utils import translation

from chatrooms.core.web.rest import Listing, RoomView, operation
from commands.plans.room_templates.catalog import TEMPLATES, Template, find_template
from commands.plans.room_templates.samples import remove_samples
from commands.plans.room_templates.schemas import SamplesRemoved, TemplateOut, TemplateWithPlan
from commands.plans.room_templates.using import apply_template
from commands.plans.schemas import Applied
from commands.schemas import LanguageQuery


class _TemplateView(RoomView):
    scoped_keys = True
    api_keys = False


class TemplatesView(_TemplateView):
    @operation(Listing[TemplateOut])
    def get(self, query: LanguageQuery) -> Listing[TemplateOut]:
        """List the templates that a room can start from."""
        self.access.require_manager()
        with translation.override(query.language):
            return Listing(items=list(map(_shown, TEMPLATES)))


class TemplateView(_TemplateView):
    writes_room = True

    @operation(TemplateWithPlan)
    def get(self, template_key: str, query: LanguageQuery) -> TemplateWithPlan:
        """Read a template's plan."""
        self.access.require_manager()
        template = find_template(template_key)
        with translation.override(query.language):
            return TemplateWithPlan(**dict(_shown(template)), plan=template.plan(self.access))

    @operation(Applied, status=201)
    def post(self, template_key: str, query: LanguageQuery) -> Applied:
        """Add a template to the room, with its names in `language`."""
        with translation.override(query.language):
            return apply_template(self.access, find_template(template_key))


class SamplesView(_TemplateView):
    writes_room = True

    @operation(SamplesRemoved)
    def delete(self) -> SamplesRemoved:
        """Remove the sample records that templates brought."""
        return remove_samples(self.access)


def _shown(template: Template) -> TemplateOut:
    return TemplateOut(key=template.key, name=str(template.name), description=str(template.description))
