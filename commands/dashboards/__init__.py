"""Pages of saved results and command buttons."""
