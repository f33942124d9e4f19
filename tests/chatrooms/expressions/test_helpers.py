from django.core.management import call_command

from tests.chatrooms.expressions.world import query


def test_migrating_replaces_the_helpers_of_an_earlier_release():
    query("CREATE OR REPLACE FUNCTION expr.clamp(x bigint) RETURNS integer LANGUAGE sql RETURN 0")
    call_command("migrate", verbosity=0, skip_checks=True)
    assert query("SELECT expr.clamp(7)") == [(7,)]
