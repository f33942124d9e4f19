"""Two rooms that differ only in what a member may not see give that member the same answers.

The questions come from the URL map, so a new route is asked without being named here.
"""

from dataclasses import replace

import pytest
from django.db import transaction
from django.http import HttpResponse
from django.urls import clear_url_caches, path
from django.utils import timezone

from chatrooms.core.web.pages import room_page
from chatrooms.tables import attachments
from chatrooms.tables.reads import records, search
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.results import listing, running, statements
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.sql import fetch_column
from chatrooms.tables.writes.feed.past import PastReader
from chatrooms.tables.writes.pages import digests, notifications
from chatrooms.timeline import mentions
from chatrooms.timeline import permissions as comments
from chatrooms.timeline.cards import runs as cards
from config import urls
from tests.access.twins.data import Scenario
from tests.access.twins.sockets import socket_differences
from tests.access.twins.visits import Twins
from tests.support.mail import give_address, mail_unread
from tests.support.program import wait_for
from tests.support.tables import ok

SEED = 1
OF_RECORDS = r"ROOM/(tables/.*/(records|export)|runs)|\{column_id\}/choices|/messages$|/notifications"


def assert_none(*parts):
    if differences := [difference for part in parts for difference in part]:
        pytest.fail("\n\n".join(map(repr, differences)), pytrace=False)


@pytest.fixture(scope="module")
def twins(_server, _worker):
    """After the member has worked in both rooms, by REST, MCP and sockets."""
    _worker.ensure_running()
    twins = Twins(Scenario(SEED))
    twins.at_work = [*twins.writes(), *twins.tools(), *socket_differences(twins, _server.ensure_running())]
    return twins


def test_writes_tools_and_sockets_answer_alike(twins):
    assert_none(twins.at_work)


def test_every_route_answers_alike(twins):
    assert_none(twins.reads(r"^GET (?!PAGES)"))
    assert twins.statuses["GET ROOM/tables/{table_id}/records/{record_id}/attachments/{file_id}"] == {200, 404}
    assert twins.statuses["GET ROOM/runs/{run_id}"] == twins.statuses["GET ROOM/commands/{command_id}"] == {200, 404}


def test_queries_answer_alike(twins):
    assert_none(twins.queries())
    assert 200 in twins.statuses["POST ROOM/query"] & twins.statuses["POST ROOM/query/export"]


def test_every_page_answers_alike(twins):
    assert_none(twins.reads("^GET PAGES"))
    assert sum(200 in statuses for name, statuses in twins.statuses.items() if "PAGES" in name) > 35
    assert twins.statuses["GET PAGES/chat/{client_id}/items/{item_id}"] == {200}


@pytest.mark.parametrize("seed", [2, 3])
def test_other_rules_and_records_answer_alike(seed):
    twins = Twins(Scenario(seed))
    assert_none(twins.writes(), twins.reads(OF_RECORDS), twins.queries())


def _whole_table(reader, table):
    return table.relation


def _as_a_manager(reader):
    return Reader(replace(reader.access, is_manager=True))


def _any_file(reader, table, record_id):
    return records.files_in_record(_as_a_manager(reader), table, record_id)


def _tried_on_every_row(reader, query, inputs, form):
    """Its rows are thrown away, so only an error gets out."""
    statement = statements.prepare(reader, query, inputs, form=form)
    fetch_column(statements.prepare(_as_a_manager(reader), query, inputs).compiled.sql)
    return statement


LEAKS = {
    "a count of hidden rows": (Reader, "rows", _whole_table, "ROOM.*/count"),
    "a hidden record by its id": (Reader, "source", _whole_table, r"ROOM.*\{record_id\}$"),
    "hidden cells in an export": (Reader, "shown_if", lambda *_: "true", "PAGES.*/export"),
    "a link to a hidden row": (Reader, "hides_rows", lambda *_: False, "ROOM.*/records$"),
    "a search of hidden cells": (search, "_only_shown", lambda reader, column, sql: sql, "ROOM.*/(count|records)$"),
    "an error from a hidden row": (listing, "prepare", _tried_on_every_row, "ROOM.*/count"),
    "hidden files": (attachments, "files_in_record", _any_file, "ROOM.*file_id"),
    "comments on hidden records": (comments, "_has_record", lambda *_: "true", "ROOM/messages$"),
    "runs that changed what is hidden": (cards, "any_effect_sql", lambda *_: "true", "PAGES/messages$"),
    "hidden cells in the feed": (PastReader, "may_hide", lambda *_: False, "ROOM/changes"),
    "hidden changes in the history": (Reader, "holds", lambda *_: "true", "ROOM.*/history"),
}


@pytest.fixture
def afresh(twins):
    """SQL is remembered with a room's snapshot, and would hide a planted leak or outlive it."""

    def forget():
        for room in twins.rooms:
            room_snapshot(room.member.access).memo.clear()

    forget()
    yield twins
    forget()


@pytest.mark.parametrize("leak", LEAKS)
def test_a_planted_leak_is_found(afresh, monkeypatch, leak):
    *planted, where = LEAKS[leak]
    monkeypatch.setattr(*planted)
    assert any(afresh.reads(where))


def _digest_of_the_question(statement):
    return repr((statement.compiled.stored, statement.form))


def _compiled_for_whoever_asked_first(reader, query, *rest):
    return reader.snapshot.memo.setdefault(repr((query, rest)), statements.prepare(reader, query, *rest))


QUERY_LEAKS = {
    "totals of hidden rows": (Reader, "source", _whole_table),
    "totals of hidden cells": (Reader, "shown_if", lambda *_: "true"),
    "a result kept by its question": (statements.Statement, "digest", property(_digest_of_the_question)),
    "another person's SQL": (running, "prepare", _compiled_for_whoever_asked_first),
}


@pytest.mark.parametrize("leak", QUERY_LEAKS)
def test_a_leak_planted_in_queries_is_found(afresh, monkeypatch, leak):
    monkeypatch.setattr(*QUERY_LEAKS[leak])
    assert any("group_by" in each.question for each in afresh.queries())


def test_a_mention_that_tells_of_a_hidden_record_is_found(twins, monkeypatch):
    monkeypatch.setattr(mentions, "can_see", lambda *_: True)
    with transaction.atomic():
        twins.rooms[1].make("<told>", "messages", {"text": "@<member username>", "reply_to": "<secret comment>"})
        assert any(twins.reads("/private/notifications"))
        transaction.set_rollback(True)


def test_a_leak_in_a_new_page_is_found(twins):
    @room_page()
    def size(request, access, table_id):
        table = Reader(access).table(table_id)
        return HttpResponse(fetch_column(f"SELECT count(*) FROM {table.relation}"))

    urls.urlpatterns.append(path("rooms/<uuid:chatroom_id>/tables/<uuid:table_id>/unheard-of", size))
    clear_url_caches()
    try:
        assert any(twins.reads("unheard-of"))
    finally:
        urls.urlpatterns.pop()
        clear_url_caches()


def test_mail_says_the_same_and_a_leak_in_it_is_found(twins, smtp, monkeypatch):
    """Besides mentions and a request for approval, each member is notified of a change to a closed table."""
    mailed = {}
    for room in twins.rooms:
        action = {"type": "notify", "recipients": ["<member>"], "message": "Pay changed"}
        room.make(
            "<trigger>",
            room.spelled("tables/<Payroll>/triggers"),
            {"name": "Tell", "on": "updated", "actions": [action]},
        )
        path = room.spelled(f"{room.cast.url}/tables/<Payroll>/records/1")
        ok(room.owner.patch(path, {"values": {"Pay": f"More {room.secret}"}}))
        wait_for(room.member.user.notifications.filter(kind="trigger").exists)
        # The rooms were made some time ago, and the sweep has passed over their earlier notifications.
        address = give_address(room.member)
        room.member.user.notifications.update(awaits_mail=True, created_at=timezone.now())
        mail_unread(room.member)
        mailed[room] = smtp.wait_for(address)[-1]
    assert_none(twins.compare("mail", lambda room: f"{mailed[room].subject}\n{mailed[room].text}"))
    assert all(words in twins.last_answer for words in ("comment", "asks you to approve", "Pay changed"))

    def written(room):
        return digests.write_digest(room.member.user, list(room.member.user.notifications.values_list("id", flat=True)))

    assert_none(twins.compare("mail", lambda room: written(room).text))
    owners = {room.member.id: room.owner.access for room in twins.rooms}
    monkeypatch.setattr(notifications, "room_access", lambda user_id, _room_id: owners[user_id])
    assert any(twins.compare("mail", lambda room: written(room).text))
