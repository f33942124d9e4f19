"""Scores the assistant: plays the person who asks, picks and approves, and checks what comes of it."""
