"""Pages for finding, running, reading and editing commands."""
