"""The expression language: parse, check and emit SQL. It is handed a schema and imports no model."""
