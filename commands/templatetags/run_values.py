"""Template tags that name what a run was given and what it gave, for `named_values`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django import template
from django.utils import timezone
from django.utils.text import Truncator

from chatrooms.expressions import types
from chatrooms.tables.writes.comparison import plain_text
from chatrooms.tables.writes.pages.notifications import Told
from chatrooms.tables.writes.schemas import RunSummary
from commands.execution.naming import Values, all_named, named, run_inputs, run_output

register = template.Library()

_ITEMS_IN_A_BRIEF = 5
_BRIEF_LENGTH = 200


@register.simple_tag(takes_context=True)
def inputs_of(context: template.RequestContext, run: RunSummary) -> Any:
    access = context["request"].access
    return named(access, run_inputs(access, run.inputs, run.command_id, run.revision))


@register.simple_tag(takes_context=True)
def output_of(context: template.RequestContext, result: Any, source: Any = None) -> Any:
    """Of a logged run, or of a result whose `source` is its command's id or its output's type."""
    access = context["request"].access
    if isinstance(source, types.Type):
        return named(access, Values(result.output, source))
    origin = (result.command_id, result.revision) if isinstance(result, RunSummary) else (source, None)
    return named(access, run_output(access, result.output, *origin))


@register.simple_tag
def with_briefs(told: Sequence[Told]) -> list[tuple[Told, str]]:
    """Each notification with a line that tells it from its like: its record, or its run's inputs."""
    briefs, by_room = [each.record_label for each in told], defaultdict(list)
    for place, each in enumerate(told):
        if each.access and each.run and each.run.kind == "command" and not each.record_label:
            start = {name: _start_of(value) for name, value in each.run.inputs.items()}
            by_room[each.access].append((place, run_inputs(each.access, start, each.run.command_id, each.run.revision)))
    for access, runs in by_room.items():
        with timezone.override(access.time_zone):
            for (place, _values), inputs in zip(runs, all_named(access, [each for _, each in runs]), strict=True):
                given = (f"{name}: {text}" for name, value in inputs.items() if (text := plain_text(value)))
                briefs[place] = Truncator(" · ".join(given)).chars(_BRIEF_LENGTH)
    return list(zip(told, briefs, strict=True))


def _start_of(value: Any) -> Any:
    return value[:_ITEMS_IN_A_BRIEF] if isinstance(value, list) else value
