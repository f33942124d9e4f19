"""The agent's tools. Each is a thin caller of a service, as the user whose thread it is."""
