"""Every function of the language. Importing a family registers its functions."""

from chatrooms.expressions.functions import across, dates, lists, logic, numbers, people, records, text
from chatrooms.expressions.functions.registry import FUNCTIONS, Function, apply, call

__all__ = [
    "FUNCTIONS",
    "Function",
    "across",
    "apply",
    "call",
    "dates",
    "lists",
    "logic",
    "numbers",
    "people",
    "records",
    "text",
]
