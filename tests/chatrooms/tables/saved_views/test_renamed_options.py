"""What holds an option as text follows when the option is renamed."""

from random import Random
from urllib.parse import parse_qs, urlsplit

from tests.commands.plans.planning import apply_as_previewed, undo
from tests.support.boards import HTMX, Tasks
from tests.support.browser import session_client
from tests.support.forms import Page
from tests.support.tables import ok

FILTERS = [
    "$row.Status = 'To do'",
    "'Doing' != $row.Status and $row.Task != 'Doing'",
    "$row.Status in ['Done', 'Doing']",
    "coalesce($row.Status, 'Done') not in ['Done'] and $row.Task != 'To do'",
]


def test_views_and_tiles_show_the_same_records_after_any_renaming(cast):
    tasks, random, options = Tasks(cast), Random(7), ["To do", "Doing", "Done"]
    tasks.sheet.add({"Task": "Doing", "Status": "Done"}, {"Task": "To do", "Status": None})
    for where in FILTERS:
        ok(cast.member.post(f"{cast.url}/views", {"name": where, "query": {"from": "Tasks", "where": where}}), 201)
    tiles = [{"query": {"from": "Tasks", "where": FILTERS[0]}}]
    dashboard = ok(cast.member.post(f"{cast.url}/dashboards", {"name": "Mine", "tiles": tiles}), 201)

    def shown():
        saved = ok(cast.member.get(f"{cast.url}/views"))["items"]
        saved += ok(cast.member.get(f"{cast.url}/dashboards/{dashboard['id']}"))["tiles"]
        results = (ok(cast.member.post(f"{cast.url}/query", {"query": each["query"]})) for each in saved)
        return [[row[0] for row in result["rows"]] for result in results]

    before = shown()
    assert all(0 < len(rows) < 5 for rows in before)
    for _ in range(4):
        earlier, options = options, random.sample([*options, *sorted({"it's", "待辦", "Next"} - {*options})], 3)
        ok(tasks.sheet.change("Status", rename_options=dict(zip(earlier, options, strict=True))))
        assert shown() == before


def test_a_boards_moves_follow_a_plan_and_its_undo(cast):
    tasks = Tasks(cast)
    layout = {"kind": "board", "by": "Status", "moves": {"Done": None}}
    board = tasks.view("Board", layout, where="$row.Status != 'Doing'")
    columns = [{"name": "Status", "rename_options": {"Done": "Doing", "Doing": "Done"}}]

    def saved():
        view = ok(cast.owner.get(board.url))
        return view["query"]["where"], view["layout"]["moves"]

    applied = apply_as_previewed(cast, {"tables": [{"name": "Tasks", "columns": columns}]})
    assert saved() == ("$row.Status != 'Done'", {"Doing": None})
    ok(undo(cast, applied))
    assert saved() == ("$row.Status != 'Doing'", {"Done": None})


def test_the_dialog_renames_the_default_and_the_open_filter(cast):
    tasks, browser = Tasks(cast), session_client(cast.owner)
    grid = f"/rooms/{cast.room.id}/tables/{tasks.sheet.id}"
    dialog, filtered = f"{grid}/columns/{tasks.ids['Status']}", f"{grid}?column={tasks.ids['Status']}&op=is&value=To+do"
    form = next(each for each in Page(browser.get(dialog).text, dialog).forms if "option-was" in each.fields)
    typed = form.fields | {"option": ["Open", "Doing", "Done"]}
    response = browser.post(dialog, typed, headers=HTMX | {"HX-Current-URL": filtered})
    assert parse_qs(urlsplit(response["HX-Redirect"]).query)["value"] == ["Open"]
    assert tasks.sheet.describe("Status")["default"] == "Open"

    stale = browser.get(filtered)
    assert stale.status_code == 200 and "Status is To do" in stale.text and "Sweep" not in stale.text
