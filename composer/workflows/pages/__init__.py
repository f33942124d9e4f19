"""Workflow chat in the browser."""
