from chatrooms.expressions.functions import FUNCTIONS
from chatrooms.expressions.reference import function_tables, language_reference
from chatrooms.tables.queries.reference import query_reference
from tests.support.program import PROJECT


def test_the_manual_lists_the_functions_as_they_are_defined():
    manual = (PROJECT / "docs/reference/expressions.md").read_text()
    current = function_tables()
    assert manual.endswith(current), f"Replace the end of docs/reference/expressions.md with:\n\n{current}"


def test_the_prompt_names_every_function():
    assert all(entry.signature in language_reference() + query_reference() for entry in FUNCTIONS.values())
