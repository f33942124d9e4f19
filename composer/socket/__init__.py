"""The composer's WebSocket."""
