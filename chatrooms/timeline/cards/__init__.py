"""What happened between two messages. Nothing is stored for it: each card is read from its own log."""
