"""The pages of tables: the grid, its dialogs, import and settings."""
