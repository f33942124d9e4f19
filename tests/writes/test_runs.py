from django.db import connection
from django.test.utils import CaptureQueriesContext

from chatrooms.tables.models import Table


def listed(cast, person, **query):
    return person.get(f"{cast.url}/runs", query).json()


def test_the_log_pages_newest_first_and_filters(cast, shop):
    run_ids = [str(shop.order(cast.owner, S1=1).run_id) for _ in range(3)]
    first = listed(cast, cast.owner, command_id=shop.place_order.owner, limit=2)
    rest = listed(cast, cast.owner, command_id=shop.place_order.owner, cursor=first["next_cursor"])
    assert [run["id"] for run in first["items"] + rest["items"]] == run_ids[::-1]
    assert first["items"][0]["inputs"] == {"customer": "Ada", "lines": [{"sku": "S1", "qty": 1}]}
    assert listed(cast, cast.owner, status="failed")["items"] == []
    assert cast.owner.get(f"{cast.url}/runs", {"cursor": "x"}).status_code == 422


def test_a_run_is_for_its_requester_and_its_tables_managers(cast, shop):
    moderator, other = cast.person("moderator", joined=True), cast.person("other", joined=True)
    Table.objects.get(id=shop.orders.id).moderators.add(moderator.user)
    cast.owner.patch(shop.orders.url, {"description": "Moderated"})
    url = f"{cast.url}/runs/{shop.order(cast.member, S1=1).run_id}"
    people = [cast.member, cast.manager, moderator, other, cast.outsider, cast.owner.api_key()]
    for path in (url, f"{url}/effects"):
        assert [person.get(path).status_code for person in people] == [200, 200, 200, 404, 404, 403]
    assert [len(listed(cast, person)["items"]) for person in people[:4]] == [1, 2, 1, 0]
    assert moderator.get(url).json()["output"] is None


def test_the_logs_query_count_does_not_grow(cast, shop):
    for person in (cast.owner, cast.member) * 3:
        shop.order(person, S1=1)
    with CaptureQueriesContext(connection) as queries:
        listed(cast, cast.owner)
    assert len(queries) == 2
