"""What is kept of a command, when a table under it changes."""

from unittest.mock import patch

from django.db import connection
from django.test.utils import CaptureQueriesContext

from commands.authoring import dependencies
from commands.models import Command
from tests.support.definitions import command, step
from tests.support.tables import Sheet, column, ok


def save_reader(cast, name):
    request = command(step("find", "found", table="Notes", where="$row.Size > 1"), name=name)
    return ok(cast.owner.post(f"{cast.url}/commands", request), 201)


def test_a_schema_change_costs_no_more_queries_for_more_commands(cast):
    notes, counts = Sheet(cast, "Notes", [column("Size", "integer")]), []
    for added in (1, 10):
        for number in range(added):
            save_reader(cast, f"Read {added}.{number}")
        with CaptureQueriesContext(connection) as queries:
            ok(notes.add_column(f"Extra {added}"), 201)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_what_a_schema_change_compiled_is_not_compiled_again_to_run(cast):
    notes, saved = Sheet(cast, "Notes", [column("Size", "integer")]), save_reader(cast, "Read")
    with patch.object(dependencies, "compile_definition", wraps=dependencies.compile_definition) as compiling:
        ok(notes.add_column("Extra"), 201)
        ok(cast.owner.post(saved["execute_path"], {}))
    assert compiling.call_count == 1


def test_a_command_follows_a_link_to_its_new_table(cast):
    old, new = (Sheet(cast, name, [column("Size", "integer")]) for name in ("Old", "New"))
    notes = Sheet(cast, "Notes", [column("Size", "integer"), column("About", "link", table="Old")])
    request = command(step("insert", table="Notes", values={"About": "$input.about"}))
    request["definition"]["inputs"] = [{"name": "about", "like": {"table": "Notes", "column": "About"}}]
    saved = ok(cast.owner.post(f"{cast.url}/commands", request), 201)
    ok(notes.change("About", table="New"))
    assert set(map(str, Command.objects.get(id=saved["id"]).table_ids)) == {notes.id, new.id}
    ok(cast.owner.delete(old.url), 204)
