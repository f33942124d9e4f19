"""A room's own OpenAPI document: the general routes, made specific to its tables and commands."""
