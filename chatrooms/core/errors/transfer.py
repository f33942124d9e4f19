"""A refusal that a form field would answer names it in `parameter`, with any `choices`."""

from chatrooms.core.errors import ErrorKind

UNREADABLE_FILE = ErrorKind("unreadable_file", 422)
AMBIGUOUS_FILE = ErrorKind("ambiguous_file", 422)
COLUMN_MISMATCH = ErrorKind("column_mismatch", 422)
CANNOT_EXPORT = ErrorKind("cannot_export", 422)
