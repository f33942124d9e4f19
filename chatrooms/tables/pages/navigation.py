"""The sidebar's list of tables."""

from django.utils.translation import gettext_lazy as _

from chatrooms.core.web.pages.sidebar import Section
from chatrooms.tables.pages import listing

SECTION = Section(
    title=_("Tables"),
    icon="table",
    order=10,
    items=listing.sidebar_items,
    index="tables:index",
    add="tables:new",
    add_label=_("New table"),
)
