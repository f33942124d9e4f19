"""A room as a file: exporting it, and importing that into another room."""
