"""A plan's changes in plain words."""
