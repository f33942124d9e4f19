import random
import uuid

from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from chatrooms.tables import limits
from chatrooms.tables.models import Table
from chatrooms.tables.sql import execute, fetch_column
from chatrooms.tables.writes.models import Run, RunStatus
from chatrooms.tables.writes.runs.listing import list_runs
from chatrooms.tables.writes.schemas import RunQuery
from tests.support.tables import ok


def listed(cast, person, **query):
    return person.get(f"{cast.url}/runs", query).json()


def moderator_of(cast, sheet):
    moderator = cast.person("moderator", joined=True)
    Table.objects.get(id=sheet.id).moderators.add(moderator.user)
    cast.owner.patch(sheet.url, {"description": "Moderated"})
    return moderator


def log(cast, runs):
    """Adds runs that differ in the given fields, and gives them newest first."""
    numbers = fetch_column("SELECT nextval('writes_run_number') FROM generate_series(1, %s)", [len(runs)])
    now = timezone.now()
    same = {"room_id": cast.room.id, "depth": 0, "inputs": {}, "requested_at": now, "finished_at": now}
    made = (Run(uuid.uuid4(), number, **same | fields) for number, fields in zip(numbers, runs, strict=True))
    return Run.objects.bulk_create(made)[::-1]


def test_the_log_pages_newest_first_and_filters(cast, shop):
    run_ids = [str(shop.order(cast.owner, S1=1).run_id) for _ in range(3)]
    first = listed(cast, cast.owner, command_id=shop.place_order.owner, limit=2)
    rest = listed(cast, cast.owner, command_id=shop.place_order.owner, cursor=first["next_cursor"])
    assert [run["id"] for run in first["items"] + rest["items"]] == run_ids[::-1]
    assert first["items"][0]["inputs"] == {"customer": "Ada", "lines": [{"sku": "S1", "qty": 1}]}
    assert listed(cast, cast.owner, status="failed")["items"] == []
    assert cast.owner.get(f"{cast.url}/runs", {"cursor": "x"}).status_code == 422


def test_a_run_is_for_its_requester_and_its_tables_managers(cast, shop):
    moderator, other = moderator_of(cast, shop.orders), cast.person("other", joined=True)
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
    assert len(queries) == 5


def test_any_viewer_and_filter_pages_through_exactly_their_runs(cast, shop):
    dice, moderator = random.Random(1), moderator_of(cast, shop.orders)
    people, commands = [cast.owner, cast.member, moderator], [uuid.uuid4(), uuid.uuid4(), None]
    Run.objects.filter(room_id=cast.room.id).delete()
    choices = {
        "room_id": [cast.room.id] * 5 + [uuid.uuid4()],
        "user_id": [person.id for person in people],
        "command_id": commands,
        "status": RunStatus.values,
        "table_ids": [[], [shop.orders.id], [shop.lines.id], [shop.lines.id, shop.orders.id]],
        "approver_ids": [None] * 3 + [[cast.member.id], [cast.owner.id, moderator.id]],
    }
    runs = log(cast, [{field: dice.choice(values) for field, values in choices.items()} for _ in range(150)])
    for _ in range(15):
        person, limit = dice.choice(people), dice.choice([3, 10, 40])
        filters = {"command_id": dice.choice([*commands, None]), "status": dice.choice([None, "failed", "succeeded"])}
        expected = [
            run.id
            for run in runs
            if run.room_id == cast.room.id
            and all(value in (None, getattr(run, field)) for field, value in filters.items())
            and (
                person.id in (run.user_id, *(run.approver_ids or ()))
                or person is cast.owner
                or (person is moderator and shop.orders.id in run.table_ids)
            )
        ]
        pages = [list_runs(person.access, RunQuery(limit=limit, **filters))]
        while cursor := pages[-1].next_cursor:
            pages.append(list_runs(person.access, RunQuery(limit=limit, cursor=cursor, **filters)))
        assert [run.id for page in pages for run in page.items] == expected
        assert {len(page.items) for page in pages[:-1]} <= {limit}


def test_a_page_does_not_read_the_runs_that_it_leaves_out(cast, shop):
    def rows_read():
        return fetch_column(
            "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname ^@ 'writes_run'"
        )[0]

    moderator, command_id = moderator_of(cast, shop.orders), uuid.uuid4()
    usual = {"user_id": cast.member.id, "status": "failed", "table_ids": [shop.lines.id], "command_id": command_id}
    log(cast, [usual | {"status": "succeeded", "table_ids": [shop.orders.id]}] + [usual] * 2000)
    execute("ANALYZE writes_run")
    for person in (cast.owner, cast.member, moderator):
        access = person.access
        for filters in ({}, {"status": "succeeded", "command_id": command_id}):
            with transaction.atomic():
                before = rows_read()
                assert list_runs(access, RunQuery(limit=5, **filters)).items
                assert 0 < rows_read() - before < 200


def test_a_page_of_large_runs_ends_early(cast, shop, monkeypatch):
    monkeypatch.setattr(limits, "BYTES_IN_A_PAGE_OF_RUNS", 1500)
    run_ids = [str(shop.order(cast.member, "x" * 1000, S1=1).run_id) for _ in range(3)]
    first = ok(cast.member.get(f"{cast.url}/runs"))
    rest = listed(cast, cast.member, cursor=first["next_cursor"])
    assert [[run["id"] for run in page["items"]] for page in (first, rest)] == [run_ids[:0:-1], run_ids[:1]]
    assert rest["next_cursor"] is None
