"""Opening the team chat of a small room and of a very large one. Both show the same lines."""

from functools import partial

from tests.benchmarks import database
from tests.benchmarks.product import Product
from tests.benchmarks.timing import in_turns, median_seconds, seconds_of
from tests.benchmarks.wide import browser_of

# Each message is followed by so many copies of the room's last run, each with its change.
_FILL = """
    CREATE TEMP TABLE places AS
    SELECT n % ({runs} + 1) = 0 AS is_message, nextval('writes_run_number') AS number, clock_timestamp() AS at
    FROM generate_series(0, {messages} * ({runs} + 1) - 1) n;
    CREATE TEMP TABLE copied AS SELECT * FROM writes_run WHERE room_id = '{room}' ORDER BY number DESC LIMIT 1;
    INSERT INTO timeline_message (id, chatroom_id, author_id, number, created_at, text, files, mentions, is_deleted)
    SELECT gen_random_uuid(), room_id, user_id, places.number, at, 'Has order ' || places.number || ' been sent yet?',
           '[]', '{{}}', false
    FROM places, copied WHERE is_message;
    INSERT INTO writes_change (run_number, table_id, record_id, position, before, after)
    SELECT places.number, table_id, record_id, position, before, after
    FROM places, writes_change WHERE run_number = (SELECT number FROM copied) AND NOT is_message;
    INSERT INTO writes_run (id, number, room_id, user_id, kind, title, source, depth, table_ids, status, inputs,
                            requested_at, finished_at)
    SELECT gen_random_uuid(), places.number, room_id, user_id, kind, title, source, depth, table_ids, status, inputs,
           at, at
    FROM places, copied WHERE NOT is_message;
    SELECT gin_clean_pending_list('messages_by_text');
    ANALYZE timeline_message, writes_run, writes_change
"""


class _Room:
    """A rule hides from `rep` the record that every run changes, and shows 2,000 others."""

    def __init__(self, bench, messages, runs):
        product = Product(bench.up)
        api, room = product.api, product.room
        rep = product.operator.new_user(api.company_id, "member")
        api.post(f"/private/chatrooms/{room.id}/members", {"user_id": rep.id})
        columns = [{"name": "Rep", "type": "user"}, {"name": "Stock", "type": "integer"}]
        room.add_table({"name": "Orders", "columns": columns, "member_access": "write"})
        api.put(f"{room.table_url('Orders')}/access", {"read": "$row.Rep = $user"})
        for _ in range(2):
            room.insert("Orders", [{"Rep": rep.id}] * 1000)
        (record,) = room.insert("Orders", [{"Rep": api.id}])
        api.call("PATCH", f"{room.table_url('Orders')}/records/{record['id']}", {"values": {"Stock": 1}})
        database.execute(bench.database_url, _FILL.format(room=room.id, messages=messages, runs=runs))
        page = f"/rooms/{room.id}/messages"
        self.list = partial(api.get, f"{room.url}/messages")
        self.opens = {
            "the page": partial(browser_of(api), page),
            "the page, under a rule that hides every run": partial(browser_of(rep), page),
            "50 over REST": self.list,
        }
        for name, opening in list(self.opens.items())[:2]:
            shown = opening().text
            assert shown.count("data-message=") == 30
            assert shown.count('data-kind="burst"') == (30 if runs and name == "the page" else 0)


def conversation(bench):
    pairs = {
        "messages": {100: _Room(bench, 100, 0), 1_000_000: _Room(bench, 1_000_000, 0)},
        "runs among 100 messages": {10_000: _Room(bench, 100, 100), 1_000_000: _Room(bench, 100, 10_000)},
    }
    for what, rooms in pairs.items():
        for work in rooms[1_000_000].opens:
            measures = {f"at {size:,}:": partial(seconds_of, room.opens[work]) for size, room in rooms.items()}
            yield f"{what}, {work}, ms", {size: each * 1000 for size, each in in_turns(measures, 21).items()}
    search = pairs["messages"][1_000_000].list
    words = ("order", "123", "unheard", "報價", "報價單")
    seconds = {word: median_seconds(partial(search, search=word), times=3) for word in words}
    yield "search of 1,000,000 messages: common, rare and absent words, ms", {k: v * 1000 for k, v in seconds.items()}
