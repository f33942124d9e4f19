"""Answering a repeated request as the first was answered, without doing it again."""
