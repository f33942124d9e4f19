"""The sidebar's links to the inbox and the run log."""

from django.utils.translation import gettext_lazy as _

from chatrooms.core.web.pages.sidebar import Link
from chatrooms.tables.writes.pages import inbox

INBOX = Link(_("Inbox"), "inbox", 20, "writes:inbox", in_room=False, count=inbox.inbox_count)
RUNS = Link(_("Runs"), "history", 30, "writes:runs")
