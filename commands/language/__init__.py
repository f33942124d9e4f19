"""The command language: shapes, checking, PL/pgSQL and plain words. It is handed a snapshot and asks no database."""
