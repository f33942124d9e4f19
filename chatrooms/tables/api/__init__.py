"""The REST routes of tables."""
