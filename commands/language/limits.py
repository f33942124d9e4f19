"""What one command may hold. The write path limits a run's records and time."""

from django.utils.translation import gettext_noop

from chatrooms.core.wording import Wording
from chatrooms.tables.schemas import MAX_COLUMNS

STEPS = 500
NESTING = 8
CALL_DEPTH = 8
STEPS_WITH_CALLS = 5_000
CHARACTERS_WITH_CALLS = 1_000_000
LIST_ITEMS = 10_000
INPUTS = 250
OUTPUTS = 250
COLUMNS = MAX_COLUMNS
LIST_NESTING = 3
CALLBACKS = 20
EXAMPLES = 20
RECIPIENTS = 100
MESSAGES = 1_000
MAIL_CHARACTERS = 100_000
PATTERN_CHARACTERS = 500
KEY_CHARACTERS = 1_000
WIDENING_PASSES = 12
ERRORS = 1_000
"""Past so many, the remaining steps are not checked."""

TOO_LARGE = Wording(
    gettext_noop("With each call counted, a command's inputs, steps and output may have {most} characters.")
)(most=f"{CHARACTERS_WITH_CALLS:,}")

DESCRIBED = {
    "Steps in a command": STEPS,
    "Levels of `if` and `for_each`": NESTING,
    "Depth of calls": CALL_DEPTH,
    "Steps, counting those of each `call`": STEPS_WITH_CALLS,
    "Characters of inputs, steps and output, counting each `call`": CHARACTERS_WITH_CALLS,
    "Inputs, or fields of a list": INPUTS,
    "Items in a list input": LIST_ITEMS,
    "Levels of lists in an input or the output": LIST_NESTING,
    "Names in the output": OUTPUTS,
    "Callbacks": CALLBACKS,
    "Entries in `recipients`": RECIPIENTS,
    "Mails and notifications that one run sends": MESSAGES,
    "Characters in a mail": MAIL_CHARACTERS,
    "Examples": EXAMPLES,
    "Characters in a pattern": PATTERN_CHARACTERS,
    "Characters in a link's key": KEY_CHARACTERS,
}
