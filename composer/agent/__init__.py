"""The agent that drafts commands. Only workers import it, because it loads the model libraries."""
