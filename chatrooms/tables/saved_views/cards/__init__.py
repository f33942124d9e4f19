"""Boards and calendars, which show records as cards that people move."""
