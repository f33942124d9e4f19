"""Runs a workflow, and keeps its state in PostgreSQL so that any worker can take it on."""
