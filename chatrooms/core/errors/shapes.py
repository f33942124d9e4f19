"""What Pydantic finds wrong with a value. Programs get its own words, and pages a sentence that is translated."""

from django.utils.translation import gettext as _
from pydantic_core import ErrorDetails

from chatrooms.core.wording import Wording

_BOUNDS = ("max_length", "min_length", "le", "ge", "lt", "gt", "expected")


def _in_words(fault: str, kind: str, bound: str) -> str:
    sentences = {
        "missing": _("Fill this in."),
        "extra_forbidden": _("This key does not belong here."),
        "string_too_long": _("Use at most {bound} characters."),
        "string_too_short": _("Fill this in.") if bound == "1" else _("Use at least {bound} characters."),
        "too_long": _("Give at most {bound} of these."),
        "too_short": _("Give at least {bound} of these."),
        "less_than_equal": _("Enter {bound} or less."),
        "greater_than_equal": _("Enter {bound} or more."),
        "less_than": _("Enter less than {bound}."),
        "greater_than": _("Enter more than {bound}."),
        "literal_error": _("Choose one of {bound}."),
        "string_pattern_mismatch": _("This is not written in an accepted way."),
        "string_type": _("This must be text."),
        "list_type": _("This must be a list."),
        **dict.fromkeys(("dict_type", "model_type"), _("This must be a JSON object.")),
        **dict.fromkeys(("bool_type", "bool_parsing"), _("This must be true or false.")),
        **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), _("This must be a whole number.")),
        **dict.fromkeys(("uuid_type", "uuid_parsing"), _("This must be an id.")),
    }
    return sentences[kind].format(bound=bound) if kind in sentences else fault


_FAULT = Wording("{fault}").for_people(_in_words)


def message_of(fault: ErrorDetails) -> str:
    facts = fault.get("ctx", {})
    if fault["type"] == "value_error" and "error" in facts:
        return str(facts["error"])
    bound = next((facts[key] for key in _BOUNDS if key in facts), "")
    bound = f"{bound:,}" if isinstance(bound, int) else str(bound).replace("' or '", "', '")
    return _FAULT(fault=fault["msg"], kind=fault["type"], bound=bound)
