"""Carries a plan out, or its undo, inside one change of a room's structure."""
