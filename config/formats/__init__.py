"""Where we differ from the formats that Django gives a language."""
