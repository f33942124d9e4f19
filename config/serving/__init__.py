"""How a web process turns connections into calls of views."""
