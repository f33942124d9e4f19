import json
import uuid

from hypothesis import given
from hypothesis import strategies as st

from chatrooms.tables.changes.tables import create_tables
from chatrooms.tables.schemas import TableSpec
from commands.models import Command
from composer import limits
from composer.agent.results import encode_result, sanitised
from tests.support.cast import Cast
from tests.support.composer import Chat, created, make_table, restock


def schema_of(*tables):
    return "get_table_schema", {"table_ids": [table["id"] for table in tables]}


def test_tables_are_listed_20_at_a_time(cast, chat):
    create_tables(cast.owner.access, [TableSpec(name=f"Table {n}", columns=[]) for n in range(25)])
    first, second, greedy, found = chat.use(
        ("list_tables", {}),
        ("list_tables", {"offset": 20}),
        ("list_tables", {"limit": 100}),
        ("list_tables", {"name_contains": "table 2", "limit": 3}),
    )
    assert [(len(page["tables"]), page["truncated"]) for page in (first, second, greedy, found)] == [
        (20, True),
        (5, False),
        (20, True),
        (3, True),
    ]
    assert len({table["name"] for table in first["tables"] + second["tables"]}) == first["total_managed"] == 25
    assert (found["total_matching"], "untrusted" in first) == (6, True)


def test_a_table_is_described_with_its_tags_links_and_approval_rule(cast, chat, shop):
    lines = make_table(
        cast.owner,
        "Lines",
        {"name": "Product", "type": "link", "table": "Products", "required": True},
        {"name": "Worth", "type": "computed", "expression": "$row.Product.Stock * 2"},
        description="What was sold",
    )
    tag = created(cast.owner.post(f"{cast.url}/tags", {"name": "Sales", "table_ids": [lines["id"]]}))
    cast.owner.put(f"{cast.url}/tables/{lines['id']}/approval", {"approver_ids": [cast.member.id], "on": ["delete"]})
    listed, described, tags = chat.use(("list_tables", {"name_contains": "Lines"}), schema_of(lines), ("list_tags", {}))
    assert listed["tables"][-1] == {
        "id": lines["id"],
        "name": "Lines",
        "description": "What was sold",
        "tag_ids": [tag["id"]],
        "column_count": 2,
        "approval_gated": True,
        "has_invoke_command_trigger": False,
    }
    (table,) = described["tables"]
    link, worth = table["columns"]
    assert (link["name"], link["type"], link["required"], link["computed"]) == ("Product", "link", True, False)
    assert (link["link_table_id"], worth["computed"], worth["value_type"]) == (shop["Products"]["id"], True, "integer")
    assert table["approval_rule"] == {"on": ["delete"]}
    assert tags["tags"] == [{"id": tag["id"], "name": "Sales", "table_ids": [lines["id"]]}]


def test_only_managed_tables_of_this_room_are_seen(cast, chat, model, shop):
    own, foreign = make_table(cast.member, "Own"), make_table(Cast().owner, "Foreign")
    listed, described = Chat(cast.member, model).use(("list_tables", {}), schema_of(own, shop["Products"], foreign))
    assert [table["name"] for table in listed["tables"]] == ["Own"]
    assert [table.get("error") for table in described["tables"]] == [None, "not found", "not found"]
    assert "SKU" not in model.requests[0]["messages"][0]["content"].partition("<room_data>\n")[2]


def test_schemas_come_ten_at_a_time_with_all_their_columns(cast, chat):
    wide = make_table(cast.owner, "Wide", *[{"name": f"C{n}", "type": "text"} for n in range(250)])
    many, one = chat.use(schema_of(*[make_table(cast.owner, "Narrow")] * 11), schema_of(wide))
    assert len(many["tables"]) == 10
    assert [len(part) for part in (one["tables"][0]["columns"], *one["tables"][0]["more_columns"])] == [100, 100, 50]


def test_only_a_moderator_sees_triggers_and_only_their_projection(cast, chat, model, shop):
    products = shop["Products"]
    command = created(cast.owner.post(f"{cast.url}/commands", restock()))
    invoke = {"type": "invoke_command", "command_id": command["id"], "inputs": {"sku": "$row.SKU", "qty": "7"}}
    webhook = {"type": "webhook", "url": "https://erp.example/hook"}
    url = f"{cast.url}/tables/{products['id']}/triggers"
    trigger = created(cast.owner.post(url, {"name": "Refill", "on": "created", "actions": [invoke, webhook]}))
    created(cast.owner.post(url, {"name": "Tell", "on": "created", "actions": [webhook]}))
    look = [("list_tables", {"name_contains": "Products"}), schema_of(products)]

    listed, described = chat.use(*look)
    actions = [invoke | {"inputs": {"sku": "$row.SKU", "qty": "__SECRET__"}}, {"type": "webhook"}]
    assert listed["tables"][0]["has_invoke_command_trigger"] is True
    assert described["tables"][0]["invoke_command_triggers"] == [
        {"id": trigger["id"], "name": "Refill", "on": "created", "actions": actions}
    ]

    listed, described = Chat(cast.manager, model).use(*look)
    assert "has_invoke_command_trigger" not in listed["tables"][0]
    assert described["tables"][0]["invoke_command_triggers"] == []


def test_commands_are_those_that_rest_lists_and_at_most_100(cast, chat, model, shop):
    first = created(cast.owner.post(f"{cast.url}/commands", restock("Secret") | {"visibility": "private"}))
    shared = Command.objects.values().get(id=first["id"]) | {"visibility": "chatroom"}
    copies = [shared | {"id": uuid.uuid4(), "name": f"Open {n}", "agent_tool_name": f"open_{n}"} for n in range(120)]
    Command.objects.bulk_create(Command(**copy) for copy in copies)
    everything, found, hidden = Chat(cast.member, model).use(
        ("list_commands", {}), *[("list_commands", {"name_contains": name}) for name in ("open 119", "Secret")]
    )
    assert (len(everything["commands"]), everything["truncated"]) == (100, True)
    assert ([command["name"] for command in found["commands"]], hidden["commands"]) == (["Open 119"], [])
    assert "Secret" not in model.requests[0]["messages"][0]["content"]


def test_results_cap_strings_at_4000_and_collections_at_100():
    result = json.loads(encode_result({"text": "字" * 4001, "rows": [list(range(101))]}))
    assert result == {"text": "字" * 4000, "rows": [list(range(100))], "truncated": True}
    assert len(encode_result({"rows": [["x" * 4000] * 100] * 100}).encode()) <= limits.RESULT_BYTES


@given(st.text(), st.sampled_from([1, 500]))
def test_sanitised_text_is_one_short_line_without_markup(text, times):
    line = sanitised(text * times)
    assert len(line) <= 4000 and len(line.splitlines()) <= 1 and not set(line) & set("<>`")
