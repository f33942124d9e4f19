"""Workflow runs in strict AG-UI, where a question to a person ends the stream and a new request answers it."""
