"""The notifications and mail that commands and triggers send."""
