"""How a view of records is drawn: as a grid, a board or a calendar."""
