from django.core.management import call_command

from chatrooms.tables.sql import execute, fetch_column
from chatrooms.tables.writes import sql

BODIES = "SELECT prosrc FROM pg_proc WHERE proname = %s"


def test_each_function_in_the_database_is_the_one_in_its_file():
    names = fetch_column("SELECT proname FROM pg_proc WHERE starts_with(proname, 'writes_') ORDER BY 1")
    assert names == sorted(f"writes_{path.stem}" for path in sql.FOLDER.glob("*.sql"))
    for path in sql.FOLDER.glob("*.sql"):
        assert fetch_column(BODIES, [f"writes_{path.stem}"]) == [path.read_text().split("$$")[1]]


def test_migrating_replaces_the_functions_of_an_earlier_release():
    current = fetch_column(BODIES, ["writes_lock"])
    execute(
        "CREATE OR REPLACE FUNCTION writes_lock(keys bigint[], exclusive boolean[], seconds float8) RETURNS void"
        " LANGUAGE plpgsql AS 'BEGIN END'"
    )
    call_command("migrate", verbosity=0, skip_checks=True)
    assert fetch_column(BODIES, ["writes_lock"]) == current
