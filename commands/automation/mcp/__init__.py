"""The agent_enabled commands of a room, offered as tools over MCP and plain REST."""
