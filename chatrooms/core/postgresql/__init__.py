"""The database engine: Django's own, with a quicker way back from a restart of the server."""
