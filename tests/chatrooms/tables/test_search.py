"""Accents, composed forms and widths do not matter to a search."""

import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chatrooms.core.folding import fold, screening_pattern
from chatrooms.core.models import Chatroom
from chatrooms.tables.reads.index_building import LARGE_TABLE_ROWS, renew_search_indexes
from chatrooms.tables.reads.indexes import existing_indexes
from chatrooms.tables.reads.search import contains_sql
from chatrooms.tables.results.finding import link_choices
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.sql import execute, fetch_column, fetch_row
from tests.chatrooms.tables.test_records import plan_of
from tests.support.browser import session_client
from tests.support.tables import column

ALIKE = [
    ("García", "garcia", "GARCI\u0301A", "ｇａｒｃｉａ"),
    ("Straße", "STRASSE"),
    ("Łódź", "lodz"),
    ("Søren", "soren"),
    ("İzmir", "izmir", "ızmır"),
    ("Đặng", "dang"),
    ("Œuvre", "oeuvre"),
    ("ΟΔΌΣ", "οδος"),
    ("Ёлка", "елка"),
    ("ﬁg", "FIG"),
    ("５０％", "50%"),
    ("ガス", "ｶﾞｽ", "カ\u3099ス"),
    ("한국", unicodedata.normalize("NFD", "한국")),
    ("金門", "\u2fa6\u2fa8", "\uf90a門"),
    ("שָׁלוֹם", "שלום"),
    ("a[^b]\\", "Á［^b］＼"),
]


def test_every_spelling_finds_every_other_and_nothing_else(sheet):
    table = sheet("T", column("Name"))
    table.fill("Name", ["カス", "하구", "500"])
    groups = [table.fill("Name", spellings) for spellings in ALIKE]
    for spellings, ids in zip(ALIKE, groups, strict=True):
        assert {each: table.all_ids(search=each) for each in spellings} == dict.fromkeys(spellings, ids)


def test_links_people_and_options_are_found_without_their_accents(cast, sheet):
    cities = sheet("Cities", column("Name"))
    city, _ = cities.fill("Name", ["São Paulo", "Lima"])
    cast.member.user.display_name = "Zoë"
    cast.member.user.save()
    kinds = column("Kinds", "multi_select", options=["Café"])
    table = sheet("T", column("City", "link", table="Cities"), column("Who", "user"), kinds)
    found, _ = table.add({"City": city, "Who": cast.member.id, "Kinds": ["Café"]}, {})
    assert table.all_ids(search="sao zoe cafe") == [found]
    assert [each["label"] for each in link_choices(cast.owner.access, cities.id, "sao")] == ["São Paulo"]


def test_pickers_and_lists_of_names_ignore_accents(cast, sheet):
    cast.member.user.display_name = "Zoë"
    cast.member.user.save()
    Chatroom.objects.filter(id=cast.room.id).update(name="Pâtisserie")
    table = sheet("Crêpes", column("Kind", "select", options=["Café"]), column("Who", "user"))
    room = f"/rooms/{cast.room.id}"
    kind, who = (f"{room}/tables/{table.id}/columns/{table.describe(name)['id']}/choices" for name in ("Kind", "Who"))
    owner, operator = session_client(cast.owner), session_client(cast.root)
    for client, path, name in [
        (owner, kind, "Café"),
        (owner, who, "Zoë"),
        (owner, f"{room}/jump", "Crêpes"),
        (owner, "/rooms", "Pâtisserie"),
        (operator, "/admin/core/chatroom/", "Pâtisserie"),
    ]:
        shown = json.dumps(name) if path.endswith("choices") else name
        counts = [client.get(path, {"q": search}).text.count(shown) for search in (fold(name), "％")]
        assert counts[0] > counts[1], path


_LETTERS = "".join(letter for spellings in ALIKE for each in spellings for letter in each) + "ǅ㎏½㈱™ -ำู่क़\u093cय़"


@settings(max_examples=400)
@given(st.text(st.sampled_from(_LETTERS), min_size=1, max_size=8), st.data())
def test_postgresql_folds_as_python_does_and_the_screen_lets_every_match_through(text, data):
    folded = fold(text)
    start = data.draw(st.integers(0, len(folded)))
    word = folded[start : data.draw(st.integers(start, len(folded)))]
    assert fetch_row("SELECT fold_text(%s), %s ~ %s", [text, text, screening_pattern(word)]) == (folded, True)
    assert fetch_row(f"SELECT {contains_sql('t', word)} FROM (VALUES (%s)) given (t)", [text]) == (True,)


@pytest.mark.parametrize("text", ["José Gómez", "台北市，信義區", "garlic"])
def test_the_screen_stops_other_text(text):
    assert fetch_column("SELECT %s ~ %s", [text, screening_pattern("garcia")]) == [False]


def test_the_search_index_of_an_earlier_release_is_made_again(cast, sheet):
    large = sheet("T", column("Name"))
    large.generate(LARGE_TABLE_ROWS * 2, Name="md5(n::text)")
    large.fill("Name", ["García"])
    table = room_snapshot(cast.owner.access).table("T")
    old, text = f"search_{'0' * 24}", f"lower((coalesce({table.column('Name').id}::text, '')))"
    execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
    execute(f"CREATE INDEX {old} ON {table.relation} USING gin ({text} gin_trgm_ops)")
    renew_search_indexes()
    (new,) = (name for name in existing_indexes(table) if name.startswith("search_"))
    page, plan = plan_of(large, search="garcia")
    assert new != old and new in plan
    assert [item["values"]["Name"] for item in page["items"]] == ["García"]
