"""Measures, by behaviour, whether plain words become the right command or workflow."""
