"""Reads that run for as long as a test likes. One that merely met a locked table would step aside."""

from contextlib import contextmanager

import psycopg

from tests.support.environment import POSTGRES


@contextmanager
def slow_to_read(table):
    """Until the block ends, a view stands in for the table, and reads it through a function that waits."""
    name, behind = table.relation, f"{table.relation}_behind"
    with psycopg.connect(POSTGRES.url) as other:
        other.execute(
            f"""ALTER TABLE {name} RENAME TO {table.physical_name}_behind;
            CREATE FUNCTION {name}_rows() RETURNS SETOF {behind} LANGUAGE plpgsql SET lock_timeout = 0
            AS 'BEGIN RETURN QUERY SELECT * FROM {behind}; END';
            CREATE VIEW {name} AS SELECT * FROM {name}_rows()"""
        )
        other.commit()
        try:
            other.execute(f"LOCK {behind}")
            yield other
        finally:
            other.rollback()
            other.execute(
                f"DROP VIEW {name}; DROP FUNCTION {name}_rows; ALTER TABLE {behind} RENAME TO {table.physical_name}"
            )
