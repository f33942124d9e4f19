"""Incoming webhooks: their signatures, the inputs that they take from a body, and their recent calls."""
