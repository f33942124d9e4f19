"""A query's result as people see it: a table, pivot, number or chart."""
