"""Numbers and dates as people write them, in a file, a cell or a form."""
