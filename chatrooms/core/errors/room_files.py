from chatrooms.core.errors import ErrorKind

INCOMPLETE_IMPORT = ErrorKind("incomplete_import", 422)
CANNOT_LOAD_RECORDS = ErrorKind("cannot_load_records", 409)
