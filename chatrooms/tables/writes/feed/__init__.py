"""The change feed. It is read from the log, so a run writes nothing for it."""
