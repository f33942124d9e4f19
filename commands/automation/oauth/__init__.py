"""The OAuth 2.1 server through which an MCP client signs in to one room."""
