"""The sidebar's list of workflows."""

from django.utils.translation import gettext_lazy as _

from chatrooms.core.web.pages.sidebar import Section
from composer.workflows.pages import saved

SECTION = Section(
    title=_("Workflows"),
    icon="workflow",
    order=30,
    items=saved.sidebar_items,
    index="workflows:index",
    add="workflows:index",
    add_label=_("New workflow"),
)
