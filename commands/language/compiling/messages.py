"""SQL for the message with which a command refuses. It gives the packed form that `unpack` reads.

A compiled command is shared by all its callers, so its text cannot be in any one caller's language.
"""

from chatrooms.core.wording import MARK, Wording, pack
from chatrooms.expressions.sql import quote


def worded_sql(message: str) -> str:
    return quote(pack(message))


def filled_sql(wording: Wording, **parameters_sql: str) -> str:
    """For a message whose parameters are known only while the command runs."""
    pairs = ", ".join(f"{quote(name)}, ({each})::text" for name, each in parameters_sql.items())
    return f"{quote(MARK)} || jsonb_build_array({quote(wording.template)}::text, jsonb_build_object({pairs}))::text"


def own_message_sql(text_sql: str) -> str:
    """For text that is shown as it is, such as the author's own message."""
    return f"regexp_replace({text_sql}, {quote(f'^{MARK}')}, {quote(MARK * 2)})"
