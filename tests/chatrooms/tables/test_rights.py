import pytest

from chatrooms.tables.permissions import within_one_tag
from chatrooms.tables.schema.loading import room_snapshot
from tests.support.tables import column, ok, refused

SECRETS = (b"Payroll", b"Salary", b"Confidential", b"98765")


def tells_nothing(response):
    return not any(secret in response.content for secret in SECRETS)


@pytest.fixture
def payroll(sheet):
    table = sheet("Payroll", column("Note"), column("Salary", "integer"), member_access="none")
    table.add({"Note": "Confidential", "Salary": 98765})
    return table


@pytest.fixture
def staff(sheet, payroll):
    table = sheet("Staff", column("Pay", "link", table="Payroll"))
    table.fill("Pay", payroll.all_ids())
    return table


@pytest.mark.parametrize(
    ("member_access", "read", "write"), [("none", 403, 403), ("read", 200, 403), ("write", 200, 201)]
)
def test_member_access_decides_what_members_may_do(cast, sheet, member_access, read, write):
    table = sheet("T", column("A"), member_access=member_access)
    ok(table.list(cast.member), read)
    ok(cast.member.post(f"{table.url}/records", {"values": {}}), write)
    ok(cast.member.patch(table.url, {"member_access": "write"}), 403)
    ok(cast.member.post(f"{table.url}/columns", column("B")), 403)
    ok(cast.member.delete(table.column_url("A")), 403)
    ok(cast.manager.patch(table.url, {"name": "U"}))
    ok(table.list(cast.outsider), 404)


def test_moderators_manage_until_they_are_removed(cast, payroll):
    ok(cast.owner.post(f"{payroll.url}/moderators", {"user_id": cast.member.id}), 201)
    ok(cast.member.patch(payroll.url, {"description": "Mine too"}))
    ok(cast.member.post(f"{payroll.url}/moderators", {"user_id": cast.outsider.id}), 422)
    ok(cast.owner.delete(f"{payroll.url}/moderators/{cast.member.id}"), 204)
    ok(payroll.list(cast.member), 403)


def test_a_read_only_key_changes_no_table(cast, payroll):
    key = cast.owner.api_key(read_only=True)
    assert ok(key.get(payroll.url))["can_write"] is False
    ok(key.delete(payroll.url), 403)


@pytest.mark.parametrize(
    "query", [{"where": "$row.Pay.Salary > 1"}, {"where": "$row.Pay.Salry > 1"}, {"order_by": "Pay.Salry"}]
)
def test_a_query_cannot_cross_into_an_unreadable_table(cast, staff, query):
    response = staff.list(cast.member, **query)
    refused(response, 403, "forbidden")
    assert tells_nothing(response)


def test_labels_search_and_errors_show_nothing_of_an_unreadable_table(cast, staff, payroll):
    assert len(staff.rows(search="Confidential")) == 1
    assert staff.rows(cast.member, search="Confidential") == []
    for response in (
        staff.list(cast.member, labels="true"),
        staff.list(cast.member, where="$row.Pay = 'a'"),
        staff.list(cast.member, where="$row.Pay"),
        cast.member.get(f"{cast.url}/tables"),
        cast.member.get(payroll.url),
        cast.member.delete(payroll.url),
        cast.member.post(f"{cast.url}/tables", {"name": "T", "columns": [column("A", "link", table="Payrol")]}),
    ):
        assert tells_nothing(response), response.content


def test_links_and_formulas_take_managing_what_they_reach(cast, staff):
    ok(cast.owner.post(f"{staff.url}/moderators", {"user_id": cast.member.id}), 201)
    for spec in (
        column("A", "link", table="Payroll"),
        column("A", "computed", expression="$row.Pay.Salary", publish=True),
        column("A", "computed", expression="$row.Pay.Salry"),
        column("A", "computed", rollup={"table": "Payroll", "link": "Salry", "function": "count"}),
    ):
        response = cast.member.post(f"{staff.url}/columns", spec)
        refused(response, 403, "forbidden")
        assert tells_nothing(response)
    refused(cast.member.patch(staff.column_url("Pay"), {"type": "text"}), 403, "forbidden")


def test_a_less_readable_source_must_be_published(cast, staff):
    refused(staff.add_column("Band", "computed", expression="$row.Pay.Salary > 5"), 422, "publish_required")
    ok(staff.add_column("Band", "computed", expression="$row.Pay.Salary > 5", publish=True), 201)
    assert staff.values("Band", cast.member, where="$row.Band") == [True]
    assert tells_nothing(cast.member.get(staff.url))
    refused(staff.change("Band", expression="$row.Pay.Salary"), 422, "publish_required")


def test_closing_a_source_hides_unpublished_values(cast, staff, payroll):
    ok(cast.owner.patch(payroll.url, {"member_access": "read"}))
    ok(staff.add_column("Copy", "computed", expression="$row.Pay.Salary"), 201)
    ok(staff.add_column("Again", "computed", expression="$row.Copy + 0"), 201)
    assert staff.values("Again", cast.member) == [98765]
    ok(cast.owner.patch(payroll.url, {"member_access": "none"}))
    ok(cast.owner.patch(staff.url, {"member_access": "write"}))
    assert staff.values("Again") == [98765]
    assert tells_nothing(staff.list(cast.member))
    assert tells_nothing(cast.member.patch(f"{staff.url}/records/{staff.all_ids()[0]}", {"values": {}}))
    refused(staff.list(cast.member, where="$row.Again > 5"), 403, "forbidden")
    refused(staff.list(cast.member, order_by="Copy"), 403, "forbidden")


def test_in_use_does_not_name_an_unreadable_table(cast, sheet):
    mine = sheet("Mine", by=cast.member)
    sheet("Payroll", column("Salary", "link", table="Mine"), member_access="none")
    response = cast.member.delete(mine.url)
    refused(response, 409, "in_use")
    assert tells_nothing(response)


def test_tags_draw_the_boundary(cast, sheet):
    a, b, c, d = (sheet(name).id for name in "ABCD")
    tag = ok(cast.owner.post(f"{cast.url}/tags", {"name": "Sales", "table_ids": [a, b]}), 201)
    snapshot = room_snapshot(cast.owner.access)
    assert [within_one_tag(snapshot, ids) for ids in ([a, b], [c, d], [a, c])] == [True, True, False]
    refused(cast.owner.post(f"{cast.url}/tags", {"name": "Sales", "table_ids": []}), 409, "name_conflict")
    refused(cast.member.post(f"{cast.url}/tags", {"name": "Mine", "table_ids": [c]}), 403, "forbidden")
    refused(cast.member.delete(f"{cast.url}/tags/{tag['id']}"), 403, "forbidden")
    assert ok(cast.owner.patch(f"{cast.url}/tags/{tag['id']}", {"table_ids": [c]}))["table_ids"] == [c]
    ok(cast.owner.delete(f"{cast.url}/tags/{tag['id']}"), 204)
    assert ok(cast.owner.get(f"{cast.url}/tags"))["items"] == []
