"""The public form, and the pages on which a command is published."""
