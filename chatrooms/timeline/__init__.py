"""The room's conversation: what people write to each other, and what happened in between."""
