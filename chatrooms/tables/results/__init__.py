"""Running a query for a person: pages, limits, and the cache."""
