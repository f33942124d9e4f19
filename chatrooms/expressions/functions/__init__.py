"""Every function of the language. Importing a family registers its functions."""

from chatrooms.expressions.functions import dates, lists, logic, numbers, people, text
from chatrooms.expressions.functions.registry import FUNCTIONS, Function, apply, call

__all__ = ["FUNCTIONS", "Function", "apply", "call", "dates", "lists", "logic", "numbers", "people", "text"]
