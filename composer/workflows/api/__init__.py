"""Workflow chat over HTTP and WebSocket."""
