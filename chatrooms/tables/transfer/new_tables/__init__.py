"""Makes tables from files or sheets, with the keys, links and labels that their values suggest."""
