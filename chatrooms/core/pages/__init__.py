"""Pages for signing in, people and rooms. The parts that every page is built from are in `kit`."""
