"""SQL for the message with which a command refuses. It gives the packed form that `unpack` reads.

A compiled command is shared by all its callers, so its text cannot be in any one caller's language.
"""

import json
from collections.abc import Mapping

from chatrooms.core.wording import MARK, Wording, pack, to_json
from chatrooms.expressions.sql import quote


def worded_sql(message: str) -> str:
    return quote(pack(message))


def filled_sql(wording: Wording, known: Mapping[str, str] | None = None, /, **parameters_sql: str) -> str:
    """For a message with parameters that are known only while the command runs. Those in `known` may be messages."""
    values = {name: f"{quote(json.dumps(to_json(each)))}::jsonb" for name, each in (known or {}).items()}
    values |= {name: f"({each})::text" for name, each in parameters_sql.items()}
    pairs = ", ".join(f"{quote(name)}, {each}" for name, each in values.items())
    return f"{quote(MARK)} || jsonb_build_array({quote(wording.template)}::text, jsonb_build_object({pairs}))::text"


def own_message_sql(text_sql: str) -> str:
    """For text that is shown as it is, such as the author's own message."""
    return f"regexp_replace({text_sql}, {quote(f'^{MARK}')}, {quote(MARK * 2)})"
