from datetime import timedelta

from django.utils import timezone

from commands.automation.triggers import dates
from commands.plans.reference import EXAMPLE
from tests.support.assistant import count_of, update
from tests.support.program import wait_for
from tests.support.tables import column, ok


def table_names(cast):
    return {table["name"] for table in ok(cast.owner.get(f"{cast.url}/tables"))["items"]}


def test_a_plan_is_one_card_and_is_applied_used_and_undone(cast, owner, model):
    cast.person("ann", joined=True, display_name="Ann Lee")
    steps = [update("Plants", {"Dry": True}, where="true", optional=True)]
    plan = {
        **EXAMPLE,
        "groups": [{"name": "Gardeners", "members": ["<user:Ann>", "<user:$me>"]}],
        "commands": [{"name": "Mark dry", "visibility": "chatroom", "definition": {"version": 2, "steps": steps}}],
        "schedules": [{"command": "Mark dry", "cron": "0 9 * * 1"}],
        "dashboards": [{"name": "Home", "tiles": [{"command": "Mark dry"}]}],
    }
    card = owner.card("propose_plan", plan=plan)
    assert (card["kind"], card["title"], table_names(cast)) == ("plan", "Plant care", set())
    assert {"table", "trigger", "group", "command", "schedule", "dashboard"} <= {
        each["kind"] for each in card["changes"]
    }
    assert "Ann Lee" in str(card["changes"])
    result = owner.decide()
    assert (result["status"], table_names(cast), len(model.requests)) == ("applied", {"Plants"}, 1)
    assert result["plan_id"] and owner.ask(count_of("Plants", "true"))["rows"] == [[0]]

    tile = {"title": "Plants", "query": count_of("Plants", "true")}
    owner.card("propose_plan", plan={"dashboards": [{"name": "Home", "add_tiles": [tile]}]})
    prompt = model.requests[-1]["messages"][0]["content"]
    for told in '"Home"', '"Gardeners"', '"Thirsty" on "Plants"', '"Mark dry" at "0 9 * * 1"', "member_access write":
        assert told in prompt.partition("Tables that")[2]
    owner.decide()
    (home,) = ok(cast.owner.get(f"{cast.url}/dashboards"))["items"]
    assert len(ok(cast.owner.get(f"{cast.url}/dashboards/{home['id']}"))["tiles"]) == 2

    for number in 2, 1:
        assert owner.card("undo", card=number)["kind"] == "plan"
        assert owner.decide()["status"] == "applied"
    assert table_names(cast) == set()


def test_a_plans_faults_go_back_to_the_model_and_make_no_card(shop, owner, rep):
    widening = {"tables": [{"name": "Products", "columns": [{"name": "Note", "type": "text"}]}]}
    assert rep.is_refused("propose_plan", plan=widening)["errors"][0]["error"] == "forbidden"
    faulty = {"tables": [{"name": "New", "colums": []}], "groups": [{"name": "G", "members": ["<user:Nobody>"]}]}
    assert len(owner.is_refused("propose_plan", plan=faulty)["errors"]) == 2


def test_a_plan_that_would_now_do_more_asks_again_and_a_revision_holds_nothing_of_it(cast, shop, owner):
    owner.card(
        "propose_plan", plan={"tables": [{"name": "Customers", "columns": [{"name": "Country", "remove": True}]}]}
    )
    shop.customers.add({"Code": "NEW", "Country": "Peru"})
    assert owner.decide()["pending_approval"]["asked_again"]["error"] == "stale_plan"
    owner.card("propose_plan", plan=EXAMPLE)
    assert owner.decide()["status"] == "applied"
    assert "Plants" in table_names(cast) and shop.customers.describe("Country")


def test_a_plan_makes_a_board_and_a_reminder_that_fires(cast, owner, worker):
    due = str(timezone.localdate() + timedelta(1))
    remind = {"type": "notify", "recipients": ["<user:$me>"], "message": "{$row.Name} is due"}
    tasks = {
        "name": "Tasks",
        "columns": [column("Name"), column("Stage", "select", options=["Open", "Done"]), column("Due", "date")],
        "records": [{"Name": "Taxes", "Stage": "Open", "Due": due}],
        "triggers": [
            {"name": "Remind", "on": "date", "date": {"value": "$row.Due", "days_before": 3}, "actions": [remind]}
        ],
    }
    board = {"name": "Board", "query": {"from": "Tasks"}, "layout": {"kind": "board", "by": "Stage"}}
    card = owner.card("propose_plan", plan={"title": "Tasks", "tables": [tasks], "views": [board]})
    assert "3 days before Due" in str(card["changes"])
    assert owner.decide()["status"] == "applied"
    (view,) = ok(cast.owner.get(f"{cast.url}/views"))["items"]
    assert ok(cast.owner.get(f"{cast.url}/views/{view['id']}"))["layout"]["kind"] == "board"
    dates.sweep()
    wait_for(lambda: "Taxes is due" in cast.owner.get("/private/notifications").text)
