"""What one expression may hold. The bounds also keep its SQL within PostgreSQL's own."""

MAX_CHARACTERS = 4_000
MAX_DEPTH = 100
MAX_DIGITS = 60

# These two count the computed columns that it reads as well.
MAX_EXPANDED_DEPTH = 120
MAX_EXPANDED_PARTS = 4_000

MAX_REPLACED_CHARACTERS = 1_000_000
MAX_VALUE_MB = 32
"""Of any one text or list that an expression makes. PostgreSQL itself would go on until its memory ran out."""
MAX_EXPRESSION_MB = 256
MAX_RECORD_MB = 64
"""The memory that the texts and lists of an expression, or of a record's computed columns, share equally.

PostgreSQL keeps every intermediate result until it has finished with the row.
"""
MAX_RANGE = 10_000
DIVISION_PLACES = 20
