import re
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from chatrooms.tables.attachments import MAX_FILE_MB
from chatrooms.tables.reads.records import reading
from chatrooms.timeline.mentions import find_mentions
from chatrooms.timeline.models import Message
from chatrooms.timeline.pages.conversation import lines_context
from chatrooms.timeline.schemas import MOST_FILES, MessageRecord

register = template.Library()

# ASCII only, since Chinese goes on after an address without a space. Closing punctuation is the sentence's.
_ADDRESS = re.compile(r"https?://[\w.~:/?#@!$&*+,;=%()\[\]-]*[\w/=#&%~+-]", re.ASCII)


@register.simple_tag
def message_text(message: Message, reader_id: UUID) -> SafeString:
    """All of it is escaped. Only web addresses and mentions are marked up."""
    return mark_safe("".join(_pieces(message.text, message.mentions, str(reader_id))))


def _pieces(text: str, mentions: dict[str, str], reader_id: str) -> Iterator[str]:
    link = '<a href="{0}" target="_blank" rel="noopener noreferrer nofollow">{0}</a>'
    marked = [(found.start(), found.end(), format_html(link, found[0])) for found in _ADDRESS.finditer(text)]
    for start, end, name in find_mentions(text, mentions):
        whose = " me" if mentions[name] == reader_id else ""
        marked.append((start, end, format_html('<span class="mention{}">{}</span>', whose, text[start:end])))
    done = 0
    for start, end, html in sorted(marked):
        if start >= done:
            yield from (escape(text[done:start]), html)
            done = end
    yield escape(text[done:])


@register.simple_tag
def file_limits() -> dict[str, int]:
    return {"files": MOST_FILES, "megabytes": MAX_FILE_MB}


@register.inclusion_tag("timeline/comments.html", takes_context=True)
def comments(context: template.RequestContext, table_id: UUID | str, record_id: int) -> dict[str, Any]:
    """A record's comments, with a box for writing one. The page includes `timeline/assets.html`."""
    request, record = context["request"], MessageRecord(table_id=UUID(str(table_id)), record_id=record_id)
    return {"request": request} | reading(request.access, lambda reader: lines_context(reader, record=record))
