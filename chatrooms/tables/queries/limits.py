"""What one query may hold."""

DEPTH = 5
"""Queries, each the `from` of the next."""
GROUPS = 10
COLUMNS = 100
SORT_KEYS = 10
CHARACTERS = 50_000
"""Of all its expressions together. A column's id counts as one."""
SQL_CHARACTERS = 2_000_000
"""With the formulas and rules that it brings in."""
FILLED_PERIODS = 10_000
INPUTS = 100
INPUT_ITEMS = 1_000
INPUT_CHARACTERS = 4_000
SEARCH_CHARACTERS = 200
