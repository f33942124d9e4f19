import pytest

from tests.access.commanding import ACCOUNTS, request, save
from tests.access.sales import set_rules
from tests.support.composer import Chat, to_card
from tests.support.tables import column, ok

ORDER = {"name": "order", "type": "link", "table": "Orders"}


@pytest.fixture
def chat(sales, model, worker):
    ok(sales.cast.owner.patch(f"{sales.cast.url}/groups/{sales.accounts}", {"user_ids": [str(sales.cast.owner.id)]}))
    return Chat(sales.cast.owner, model)


def test_an_edit_keeps_run_if_and_its_card_says_what_it_reveals(sales, chat):
    command = save(sales, run_if=ACCOUNTS)
    loaded, refusal = chat.use(
        ("load_command", {"command_id": command["id"]}), ("write_draft", {"command": request(run_if=None)})
    )
    assert "run_if" not in loaded["draft"]
    assert "Leave out run_if" in str(refusal)
    edit = request(inputs=[ORDER], output={"cost": "$input.order.Cost", "price": "$input.order.Price"})
    ok(set_rules(sales.orders, columns={"Cost": {"read": "false"}, "Price": {"read": ACCOUNTS}}))
    card = chat.say("Show the cost.", to_card(edit))["pending_approval"]
    assert (card["run_if"], card["revealed"]) == (ACCOUNTS, ["Orders.Cost"])
    assert chat.approve()["status"] == "saved"
    now = ok(sales.cast.owner.get(command["url"]))
    assert (now["revision"], now["run_if"]) == (2, ACCOUNTS)


def test_the_model_is_told_of_no_column_that_is_hidden_from_its_user(sales, model, worker):
    lines = sales.table("Lines", column("Order", "link", table="Orders"))
    ok(sales.cast.owner.post(f"{lines.url}/moderators", {"user_id": str(sales.rep.id)}), 201)
    draft = request(steps=[{"kind": "find", "name": "all", "table": "Lines"}], output={"x": "$all.Order.Cots"})
    Chat(sales.rep, model).use(
        ("list_tables", {}),
        ("get_table_schema", {"table_ids": ["Orders", "Lines"]}),
        ("write_draft", {"command": draft}),
    )
    told = str(model.requests[-1]["messages"])
    assert "You may not read the table" in told
    assert "Cost" not in told
