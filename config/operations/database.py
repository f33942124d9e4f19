"""What `prepare` and `restore` find out about PostgreSQL before they change it, and mend in it."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from django.core.management.base import CommandError
from django.db import Error, IntegrityError, OperationalError, ProgrammingError, connection

from chatrooms.core.storage.disk import is_disk_full
from chatrooms.core.storage.disk_watch import is_low_here
from chatrooms.tables.sql import execute, fetch_all, fetch_row, sqlstate

OLDEST_POSTGRESQL = 15
_NO_RIGHT = "42501"

_FACTS = """
    SELECT current_setting('server_version_num')::integer / 10000, current_setting('server_encoding'),
        quote_ident(current_user), quote_ident(current_database()), quote_ident(coalesce(current_schema(), 'public')),
        has_database_privilege(current_database(), 'CREATE'), has_database_privilege(current_database(), 'TEMPORARY'),
        coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)
"""
_OUTDATED_COLLATION = """
    SELECT quote_ident(datname), pg_has_role(datdba, 'USAGE') FROM pg_database
    WHERE datname = current_database() AND datcollversion <> pg_database_collation_actual_version(oid)
"""
# An expression can depend on the library too, through lower().
_COLLATED_INDEXES = """
    SELECT indexrelid::regclass::text FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
    WHERE relnamespace <> 'pg_catalog'::regnamespace AND relpersistence <> 't' AND relkind = 'i' AND indisvalid
        AND pg_has_role(relowner, 'USAGE')
        AND ('pg_catalog.default'::regcollation::oid = ANY (indcollation) OR indexprs IS NOT NULL)
"""


@contextmanager
def usable_database() -> Iterator[None]:
    """Checks the server and the role's rights. What the operator can mend, then or inside, is told in one line."""
    try:
        _check_server()
        yield
    except (Error, psycopg.Error) as error:
        if is_disk_full(error):
            raise CommandError("PostgreSQL's disk is full. Free some space, then try again.") from None
        if isinstance(error, ProgrammingError) and sqlstate(error) == _NO_RIGHT:
            raise CommandError(f"The role in DATABASE_URL lacks a right: {_first_line(error)}.") from None
        if isinstance(error, OperationalError):
            raise CommandError(f"PostgreSQL could not go on: {_cause(error)}") from None
        raise


def _check_server() -> None:
    try:
        # Not from the pool, which would wait, and then say only that it had waited.
        with psycopg.connect(**connection.get_connection_params()) as direct:
            (facts,) = direct.execute(_FACTS).fetchall()
    except psycopg.OperationalError as error:
        raise CommandError(f"Cannot use PostgreSQL: {_cause(error)}") from None
    version, encoding, role, database, schema, makes_schemas, makes_temporary_tables, makes_tables = facts
    if version < OLDEST_POSTGRESQL:
        raise CommandError(f"This is PostgreSQL {version}; Command Composer needs {OLDEST_POSTGRESQL} or later.")
    if encoding != "UTF8":
        raise CommandError(f"The database {database} has the encoding {encoding}; create it with UTF8.")
    rights = {
        f"CREATE ON DATABASE {database}": makes_schemas,
        f"TEMPORARY ON DATABASE {database}": makes_temporary_tables,
        f"USAGE, CREATE ON SCHEMA {schema}": makes_tables,
    }
    if grants := [f"GRANT {right} TO {role};" for right, is_held in rights.items() if not is_held]:
        raise CommandError(f"The role {role} lacks rights. As the owner of {database}, run: {' '.join(grants)}")


def follow_collation() -> Iterator[str]:
    """Reindexes if the library that sorts text has changed, since lookups could miss rows. Yields what to report."""
    outdated = fetch_row(_OUTDATED_COLLATION)
    if outdated is None:
        return
    database, is_owner = outdated
    yield "PostgreSQL now sorts text with another version of its library; rebuilding the indexes ..."
    is_whole = True
    for (index,) in fetch_all(_COLLATED_INDEXES):
        try:
            execute(f"REINDEX INDEX {index}")
        except IntegrityError:
            # Let the service start anyway, so that people can remove the duplicates.
            is_whole = False
            yield f"The unique index {index} has let duplicates in. Remove them, then run `prepare` again."
    refresh = f"ALTER DATABASE {database} REFRESH COLLATION VERSION"
    if is_whole and is_owner:
        execute(refresh)
    elif is_whole:
        yield f"So that this is not repeated at each start, run as the owner of {database}: {refresh};"


def _cause(outage: Exception) -> str:
    advice = "This machine's disk is full: free some space." if is_low_here() else "Check it, and DATABASE_URL."
    return f"{_first_line(outage).rstrip('.')}. {advice}"


def _first_line(error: Exception) -> str:
    return " ".join(str(error).partition("\n")[0].split())
