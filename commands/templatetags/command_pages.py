"""Template filters for showing commands."""

import re
from difflib import SequenceMatcher
from functools import cache
from typing import Any

from django import template
from django.conf import settings
from django.utils import translation
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from chatrooms.core import json
from commands.language.words.expressions import Speaker

register = template.Library()

MOST_WORDS_COMPARED = 600
STEP_ICONS = {
    "get": "search",
    "find": "search",
    "query": "search",
    "assert": "shield",
    "insert": "plus",
    "update": "edit",
    "upsert": "edit",
    "delete": "trash",
    "if": "branch",
    "else": "branch",
    "for_each": "repeat",
    "call": "command",
    "notify": "bell",
    "mail": "inbox",
}


@register.filter
def step_icon(kind: str) -> str:
    return STEP_ICONS.get(kind, "formula")


@cache
def _quoted_name(languages: tuple[tuple[str, str], ...]) -> str:
    """Matches a name in any language's quotation marks, since a card keeps the language that it was made in."""
    patterns = []
    for code, _ in languages:
        with translation.override(code):
            opening, _, closing = map(re.escape, Speaker().name("\n").partition("\n"))
        if opening and closing:
            patterns.append(f"{opening}((?:(?!{opening}|{closing}).)+){closing}")
    return "|".join(patterns)


@register.filter
def with_names(sentence: str) -> SafeString:
    """Plain words with their names in bold, which reads better than many quotation marks."""
    names = re.compile(_quoted_name(tuple(settings.LANGUAGES)), re.DOTALL)
    return mark_safe(names.sub(lambda name: f"<b>{''.join(name.groups(''))}</b>", escape(sentence)))


@register.simple_tag
def rewording(before: str, after: str) -> SafeString:
    """One sentence, marking only the words that went and came."""
    words = re.compile(f"{_quoted_name(tuple(settings.LANGUAGES))}|[A-Za-z0-9.]+|.", re.DOTALL)
    old, new = ([word[0] for word in words.finditer(sentence)] for sentence in (before, after))
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    if len(old) + len(new) > MOST_WORDS_COMPARED or matcher.ratio() < 0.7:
        return format_html("<del>{}</del><br><ins>{}</ins>", with_names(before), with_names(after))
    parts = []
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        went, came = with_names("".join(old[old_start:old_end])), with_names("".join(new[new_start:new_end]))
        parts.append(came if tag == "equal" else (went and f"<del>{went}</del>") + (came and f"<ins>{came}</ins>"))
    return mark_safe("".join(parts))


@register.filter
def times(count: int) -> range:
    return range(count)


@register.filter
def as_json(value: Any) -> str:
    """Indented, with every digit of a decimal."""
    return json.dumps(value, indented=True).decode()


@register.filter
def condition_in_words(condition: str) -> str:
    return Speaker().condition(condition)
