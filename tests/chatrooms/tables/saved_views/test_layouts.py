"""Grids, boards and calendars: saving them, what they show, and moving their cards."""

import re
from collections import defaultdict
from datetime import date, timedelta
from random import Random
from urllib.parse import parse_qs, urlsplit

import pytest

from chatrooms.core.models import Company
from chatrooms.tables.saved_views.cards import deck
from chatrooms.tables.saved_views.cards.calendar import Calendar
from tests.access.sales import Sales, set_rules
from tests.support.boards import HTMX, Saved, Tasks
from tests.support.browser import session_client
from tests.support.forms import Page
from tests.support.tables import Sheet, column, ok, refused

BOARD = {"kind": "board", "by": "Status"}
CALENDAR = {"kind": "calendar", "by": "Starts", "until": "Ends"}


@pytest.fixture
def tasks(cast):
    return Tasks(cast)


def test_a_grid_is_saved_from_its_address_and_opens_as_it_was(cast, tasks):
    ids, browser = tasks.ids, session_client(cast.member)
    state = {
        "column": [ids["Status"], ids["Task"]],
        "op": ["is", "contains"],
        "value": ["To do", "a'"],
        "where": ["len($row.Task) > 2"],
        "sort": [f"-{ids['Owner']}"],
        "q": ["pai"],
        "group": [ids["Urgent"]],
        "hide": [ids["Note"]],
    }
    address = f"/rooms/{cast.room.id}/tables/{tasks.sheet.id}/views/new"
    (form,) = Page(browser.get(address, state).text, address).forms
    page = browser.post(address, {**dict(form.fields), "name": "Mine"}).url
    opened = browser.get(page).url
    assert parse_qs(urlsplit(opened).query) == state | {"view": [page[-36:]]}

    assert browser.post(f"{page}/state?view={page[-36:]}&hide={ids['Ends']}", {"version": 1}).status_code == 302
    (view,) = ok(cast.member.get(f"{cast.url}/views"))["items"]
    assert (view["query"], view["layout"]["state"]) == ({"from": "Tasks"}, f"hide={ids['Ends']}")
    assert browser.post(f"{page}/state?view={page[-36:]}", {"version": 1}).status_code == 409


def test_a_filter_that_is_a_formula_is_said_in_words(cast, tasks):
    for name, layout in [("Grid", {"kind": "grid"}), ("Board", BOARD)]:
        assert ">Owner is you<" in tasks.view(name, layout, where="$row.Owner = $user").html(cast.member)
    mistyped = session_client(cast.member).get(f"/rooms/{cast.room.id}/tables/{tasks.sheet.id}", {"where": "$row.("})
    assert mistyped.status_code < 500


def test_a_layout_that_does_not_fit_is_refused_by_name(cast, tasks):
    other = Sheet(cast, "Other", [column("Name")])
    steps = [{"kind": "insert", "table": other.id, "values": {"Name": "'x'"}}]
    ok(cast.owner.post(f"{cast.url}/commands", {"name": "Add", "definition": {"version": 2, "steps": steps}}), 201)
    for layout, query, words in [
        ({"kind": "board"}, {}, "needs by"),
        ({"kind": "board", "by": "Task"}, {}, "Task is none of those"),
        ({"kind": "calendar", "by": "Status"}, {}, "Status is not one"),
        (BOARD | {"fields": ["Nope"]}, {}, "Nope"),
        (BOARD | {"until": "Ends"}, {}, "takes no until"),
        (BOARD | {"moves": {"Gone": None}}, {}, "Gone is not an option of Status"),
        (BOARD | {"moves": {"Done": "Ad"}}, {}, "no command named Ad"),
        (BOARD | {"moves": {"Done": "Add"}}, {}, "no input for a record of Tasks"),
        (BOARD, {"limit": 3}, "takes only"),
    ]:
        body = {"name": "No", "query": {"from": "Tasks", **query}, "layout": layout}
        assert words in refused(cast.owner.post(f"{cast.url}/views", body), 422, "invalid_request")["message"]


def test_a_board_has_a_lane_for_each_value_and_outlives_its_columns(cast, tasks):
    board = tasks.view("Board", BOARD | {"fields": ["Note"]}, order_by=["-Task", "Note"])
    assert board.lanes(cast.member) == {"To do": ["Sweep", "Paint <b>"], "Doing": ["Plan"]}
    by_owner = tasks.view("People", {"kind": "board", "by": "Owner"})
    assert by_owner.lanes(cast.member) == {"": ["Plan", "Sweep"], str(cast.member.id): ["Paint <b>"]}
    ticked = tasks.view("Urgent", {"kind": "board", "by": "Urgent"})
    assert ticked.move(cast.member, tasks.plan, "true", "false").status_code == 204
    assert ticked.lanes(cast.member) == {"false": ["Paint <b>", "Plan", "Sweep"]}

    ok(tasks.sheet.change("Status", name="Stage"))
    ok(cast.owner.delete(tasks.sheet.column_url("Note")), 204)
    assert ok(cast.member.get(board.url))["layout"].items() >= {"by": "Stage", "fields": []}.items()
    ok(cast.owner.delete(tasks.sheet.column_url("Stage")), 204)
    assert "This uses the column Stage of Tasks, which was deleted." in board.html(cast.owner)


def test_a_view_whose_filter_lost_its_column_can_be_given_another(cast, tasks):
    board, browser = tasks.view("Board", BOARD, where="$row.Urgent"), session_client(cast.owner)
    ok(cast.owner.delete(tasks.sheet.column_url("Urgent")), 204)
    assert "without its filters" in board.html(cast.owner) and "without its filters" not in board.html(cast.member)
    browser.post(f"{board.page}/state?view={board.id}")
    assert board.lanes(cast.member)["Doing"] == ["Plan"]


def test_a_move_is_an_edit_under_the_rules_and_approvals(cast, tasks):
    board, sheet = tasks.view("Board", BOARD), tasks.sheet
    ok(set_rules(sheet, write="$row.Owner = $user", message="Move only your own tasks."))
    assert "Move only your own tasks." in board.move(cast.member, tasks.sweep, "To do", "Done").json()["message"]
    assert "moved meanwhile" in board.move(cast.member, tasks.paint, "Doing", "Done").json()["message"]
    assert "must be one of" in board.move(cast.member, tasks.paint, "To do", "Gone").json()["message"]
    assert sheet.values("Status") == ["To do", "Doing", "To do"]
    assert "X-Can-Undo" in board.move(cast.member, tasks.paint, "To do", "Doing")

    sheet.gate(approver_ids=[cast.owner.id])
    assert "Sent for approval" in board.move(cast.member, tasks.paint, "Doing", "Done")["HX-Trigger"]
    assert "still waits" in board.move(cast.member, tasks.paint, "Doing", "To do").json()["message"]
    assert "Move waits for approval" in board.html(cast.member)
    assert sheet.values("Status") == ["Doing", "Doing", "To do"]


def test_a_move_runs_the_command_that_the_view_names_and_never_falls_back_to_an_edit(cast, tasks):
    finish = tasks.command("Finish", {"Status": "'Done'", "Note": "'finished'"}, where="$row.Status = 'Doing'")
    status = {"name": "status", "like": {"table": "Tasks", "column": "Status"}}
    tasks.command("Set", {"Status": "$input.status"}, status, run_if=f"$user.id = '{cast.owner.id}'")
    board = tasks.view("Board", BOARD | {"moves": {"Done": "Finish", "To do": None, "*": "Set"}})
    assert ok(cast.member.get(board.url))["layout"]["moves"] == {"Done": "Finish", "To do": None, "*": None}

    assert board.move(cast.member, tasks.paint, "To do", "Done").status_code == 422
    assert board.move(cast.member, tasks.paint, "To do", "Doing").status_code == 403
    assert board.move(cast.owner, tasks.plan, "Doing", "To do").status_code == 403
    assert "Ran Set" in board.move(cast.owner, tasks.paint, "To do", "Doing")["HX-Trigger"]
    ok(cast.owner.patch(tasks.sheet.url, {"member_access": "read"}))
    moved = board.move(cast.member, tasks.plan, "Doing", "Done")
    assert "X-Run-Id" in moved and "X-Can-Undo" not in moved
    ok(cast.owner.delete(f"{cast.url}/commands/{finish['id']}"), 204)
    assert board.move(cast.owner, tasks.paint, "Doing", "Done").status_code == 403
    assert tasks.sheet.values("Status") == ["Doing", "Done", "To do"]
    assert tasks.sheet.values("Note") == [None, "finished", None]


def test_an_open_calendar_is_out_of_date_the_next_day(cast, monkeypatch):
    calendar = Tasks(cast).view("Calendar", CALENDAR)

    def digest_on(day):
        monkeypatch.setattr(Calendar, "today", date(2026, 3, day))
        return re.search(r'id="cards"[^>]* data-digest="(\w+)"', calendar.html(cast.member))[1]

    assert digest_on(9) == digest_on(9) != digest_on(10)


def test_a_calendar_move_keeps_the_times_of_day_across_a_change_of_clocks(cast):
    Company.objects.filter(id=cast.room.company_id).update(time_zone="America/New_York")
    tasks = Tasks(cast)
    calendar = tasks.view("Calendar", CALENDAR)
    days = {"2026-03-06": ["09:30 Paint <b>"], "2026-03-07": ["Paint <b>"], "2026-03-10": ["14:00 Plan"]}
    assert calendar.lanes(cast.member, month="2026-03") == days | {"": ["Sweep"]}
    for month, is_offered in {"2025-01": True, "2026-03": False, "2030-12": True}.items():
        assert ('data-month="2026-03">March 2026<' in calendar.html(cast.member, month=month)) is is_offered

    assert calendar.move(cast.member, tasks.paint, "2026-03-07", "2026-03-14", "2026-03-06T09:30").status_code == 204
    assert calendar.move(cast.member, tasks.sweep, "", "2026-04-01").status_code == 204
    for day in ("soon", "9999-12-31"):
        assert calendar.move(cast.member, tasks.paint, "2026-03-13", day, "2026-03-13T09:30").status_code == 422
    paint, _plan, sweep = tasks.sheet.rows()
    assert (paint["Starts"], paint["Ends"]) == ("2026-03-13T09:30:00-04:00", "2026-03-15T00:00:00-04:00")
    assert sweep["Starts"] == "2026-04-01T00:00:00-04:00"


@pytest.mark.parametrize("kind", ["date", "datetime"])
def test_each_record_is_on_every_day_that_it_covers_however_the_month_is_read(cast, monkeypatch, kind):
    random, rows, expected = Random(kind), [], defaultdict(list)
    for number in range(25):
        start = date(2026, 5, 20) + timedelta(random.randrange(55))
        end = random.choice([None, start + timedelta(random.randrange(-2, 9))])
        hour = "T12:00" * (kind == "datetime")
        rows.append({"Name": f"R{number}", "From": f"{start}{hour}", "To": end and f"{end}{hour}"})
        for day in (start + timedelta(each) for each in range(max(((end or start) - start).days, 0) + 1)):
            if date(2026, 6, 1) <= day <= date(2026, 7, 5):
                expected[str(day)].append(f"R{number}")
    Sheet(cast, "Stays", [column("Name"), column("From", kind), column("To", kind)]).add(*rows)
    view = Saved(cast.owner, "Stays", {"from": "Stays"}, {"kind": "calendar", "by": "From", "until": "To"})
    for at_once in (300, 2):
        monkeypatch.setattr(deck, "_READ_AT_ONCE", at_once)
        found = view.lanes(cast.owner, month="2026-06", more=list(expected))
        assert {day: {title.split()[-1] for title in titles} for day, titles in found.items()} == {
            day: set(names) for day, names in expected.items()
        }


def test_a_long_lane_is_counted_whole_and_shown_in_parts(cast, tasks):
    tasks.sheet.add(*({"Task": f"T{number}", "Status": "Done"} for number in range(400)))
    board = tasks.view("Board", BOARD)
    assert {key: len(cards) for key, cards in board.lanes(cast.member).items()} == {"To do": 2, "Doing": 1, "Done": 30}
    assert len(board.lanes(cast.member, more="Done")["Done"]) == 80
    assert 'lane-count">400<' in board.html(cast.member)


def test_a_new_record_starts_with_the_values_of_the_filters_and_the_lane(cast, tasks):
    ids, browser = tasks.ids, session_client(cast.member)
    address = f"/rooms/{cast.room.id}/tables/{tasks.sheet.id}/records/new"
    filters = {
        "column": [ids["Note"], ids["Urgent"], ids["Task"]],
        "op": ["is", "checked", "lacks"],
        "value": ["x", "", "y"],
    }
    for given in (
        filters | {"where": "$row.Owner = $user", "start": f"{ids['Status']}:Done"},
        filters | {"match": "any"},
    ):
        (form,) = Page(browser.get(address, given).text, address).forms
        # A browser drops the first line break of a textarea.
        typed = {name: [text.removeprefix("\n") for text in texts] for name, texts in form.fields.items()}
        assert browser.post(address, typed, headers=HTMX).status_code == 204
    started, plain = ([row[key] for key in ("Task", "Status", "Owner", "Note")] for row in tasks.sheet.rows()[-2:])
    assert (started, plain) == ([None, "Done", str(cast.member.id), "x"], [None, "To do", None, None])
    assert tasks.sheet.values("Urgent")[-2] is True


@pytest.mark.parametrize(
    ("query", "seen"),
    [
        ({"where": "$row.Name != 'Hill Bakery'"}, ["Harbour Cafe"]),
        ({"where": "$row.Name in ['Hill Bakery', 'Harbour Cafe']"}, ["Harbour Cafe"]),
        ({"where": "not icontains($row.Name, 'Hill Bakery') and $row.Note = 'pays early'"}, ["Harbour Cafe"]),
        ({"search": "Hill Bakery"}, []),
    ],
)
def test_a_shared_filter_quotes_no_hidden_record_and_still_gives_the_same_rows(cast, query, seen):
    sales, query = Sales(cast), {"from": "Customers", **query}
    board = Saved(cast.owner, "Board", query, {"kind": "board", "by": "Rep"})
    result = Saved(cast.owner, "Result", query, None)
    tiles = {"name": "Mine", "tiles": [{"view": "Board"}]}
    dashboard = ok(sales.rep.post(f"{cast.url}/dashboards", tiles), 201)
    browser, told = session_client(sales.rep), ok(sales.rep.get(board.url))["query"]
    tile = f"/rooms/{cast.room.id}/dashboards/{dashboard['id']}/tiles/{dashboard['tiles'][0]['id']}"
    shown = [
        str(told),
        browser.get(board.page).url,
        board.html(sales.rep),
        result.html(sales.rep),
        browser.get(tile).text,
    ]
    assert not any("Bakery" in text for text in shown)
    assert [row[0] for row in ok(sales.rep.post(f"{cast.url}/query", {"query": told}))["rows"]] == seen
    assert [title for titles in board.lanes(sales.rep).values() for title in titles] == seen
    assert "Bakery" in str(ok(sales.accountant.get(board.url))["query"])


def test_a_layout_names_no_hidden_column(cast):
    sales = Sales(cast)
    cost, orders = sales.orders.column_ids["Cost"], {"from": "Orders", "order_by": ["Cost"]}
    grid = Saved(cast.owner, "Grid", orders, {"kind": "grid", "state": f"group={cost}&total={cost}-sum"})
    board = Saved(cast.owner, "Board", orders, {"kind": "board", "by": "Customer", "fields": ["Cost", "Price"]})
    filtered = Saved(cast.owner, "Dear", {"from": "Orders", "where": "$row.Cost > 98765"}, {"kind": "grid"})
    for view in (grid, board, filtered):
        text = view.html(sales.rep) + sales.rep.get(view.url).text
        assert not any(word in text for word in ("Cost", cost, "98765", "Hill Bakery"))
    assert board.lanes(sales.rep) == {"": ["flour"], str(sales.own): ["tea"]}
