"""What a room offers to agents: its agent_enabled commands, and tools that read its tables."""
