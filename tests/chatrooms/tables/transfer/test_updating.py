"""An import by key erases nothing and makes no twin unasked."""

import pytest

from tests.chatrooms.tables.transfer.desk import refusal


@pytest.fixture
def products(desk):
    table = desk.create(Name="text", Cost="integer", Note="text", Tags={"type": "multi_select", "options": ["a"]})
    return desk.load("Name,Cost,Note,Tags\nChang,10,cold,a\nAniseed Syrup,5,,\nCafé d'Or,1,,\n00042,2,,\n", table)


@pytest.mark.parametrize(
    ("column", "cell"), [("Cost", ""), ("Cost", "N/A"), ("Note", ""), ("Note", "  "), ("Tags", "")]
)
def test_a_blank_over_a_stored_value_is_asked_about(desk, products, column, cell):
    before = desk.rows(products)
    content = f"Prices\n\nName,{column}\nTofu,\nChang,{cell}\n"
    for preview in ("true", "false"):
        detail = refusal(desk.send(content, products, key="Name", preview=preview))
        assert (detail["row"], detail["column"], detail["parameter"]) == (5, column, "blanks")
    assert desk.rows(products) == before
    assert desk.read(content, products, key="Name", blanks="keep") == [*before, ["Tofu", None, None, None]]


def test_blanks_keep_or_clear_as_chosen(desk, products):
    content = "Name,Cost,Note\nChang,,warm\n"
    assert desk.read(content, products, key="Name", blanks="keep")[0] == ["Chang", 10, "warm", ["a"]]
    assert desk.read(content, products, key="Name", blanks="clear")[0] == ["Chang", None, "warm", ["a"]]


def test_blanks_that_erase_nothing_need_no_answer(desk, products):
    report = desk.send("Name,Cost,Note\nAniseed Syrup,6,\nTofu,,\n", products, key="Name").json()
    assert (report["inserted"], report["updated"]) == (1, 1)


def test_the_answers_hold_when_the_import_is_approved_later(desk, products):
    cast = desk.cast
    cast.owner.put(f"{desk.tables}/{products['id']}/approval", {"approver_ids": [cast.manager.id], "on": ["update"]})
    response = desk.send("Name,Cost,Note\nCHANG,,warm\n", products, key="Name", blanks="keep", similar_keys="update")
    assert response.status_code == 202
    cast.manager.post(f"{cast.url}/runs/{response.json()['run_id']}/approve")
    rows = desk.rows(products)
    assert (len(rows), rows[0]) == (4, ["Chang", 10, "warm", ["a"]])


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("Aniseed syrup", "Aniseed Syrup"),
        ("Aniseed\u00a0 Syrup", "Aniseed Syrup"),
        ("Ｃｈａｎｇ", "Chang"),
        ("Chang\u200b", "Chang"),
        ("Cafe\u0301 d'Or", "Café d'Or"),
        ("CAFE D’OR", "Café d'Or"),
        ("42", "00042"),
    ],
)
def test_a_key_that_nearly_matches_is_asked_about(desk, products, written, stored):
    content = f"Name,Cost\n{written},99\n"
    detail = refusal(desk.send(content, products, key="Name"))
    assert (detail["row"], detail["other"], detail["parameter"]) == (2, stored, "similar_keys")
    rows = desk.read(content, products, key="Name", similar_keys="update")
    assert (len(rows), [row[0] for row in rows if row[1] == 99]) == (4, [stored])
    assert desk.read(content, products, key="Name", similar_keys="add")[4][0] == written
    assert desk.send(content, products, key="Name").status_code == 200


def test_twins_within_the_file_are_asked_about(desk, products):
    assert refusal(desk.send("Name,Cost\nTofu,1\ntofu,2\n", products, key="Name"))["row"] == 3
    twice = desk.send("Name,Cost\nChang,1\nchang,2\n", products, key="Name", similar_keys="update")
    assert refusal(twice, 409)["row"] == 3


def test_a_key_like_several_records_updates_none(desk, products):
    desk.load("Name,Cost\nCHANG,1\n", products)
    assert refusal(desk.send("Name,Cost\nchang,2\n", products, key="Name", similar_keys="update"))["choices"] == ["add"]
