"""Reads that run for as long as a test likes. One that merely met a locked table would step aside."""

from contextlib import contextmanager

import psycopg

from tests.support.environment import POSTGRES


@contextmanager
def slow_to_read(table):
    """Until the block ends, a view stands in for the table, and first calls a function that waits."""
    name, behind = table.relation, f"{table.relation}_behind"
    with psycopg.connect(POSTGRES.url) as other:
        other.execute(
            f"""ALTER TABLE {name} RENAME TO {table.physical_name}_behind;
            CREATE TABLE {name}_gate ();
            CREATE FUNCTION {name}_wait() RETURNS boolean LANGUAGE plpgsql SET lock_timeout = 0
            AS 'BEGIN PERFORM FROM {name}_gate; RETURN true; END';
            CREATE VIEW {name} AS SELECT * FROM {behind} WHERE (SELECT {name}_wait())"""
        )
        other.commit()
        try:
            other.execute(f"LOCK {name}_gate")
            yield other
        finally:
            other.rollback()
            other.execute(
                f"DROP VIEW {name}; DROP FUNCTION {name}_wait; DROP TABLE {name}_gate;"
                f" ALTER TABLE {behind} RENAME TO {table.physical_name}"
            )
