"""One refusal lists the cells to correct."""

import random

from tests.chatrooms.tables.transfer.desk import refusal


def listed(detail):
    return [(each["row"], each["column"], each["value"]) for each in detail["bad_cells"]]


def test_the_first_bad_cells_of_a_long_file_are_listed_in_order_and_the_rest_counted(desk):
    table, chance = desk.create(Qty="integer", Due="date"), random.Random(1)
    rows = [[chance.choice(["lots", *"1" * 199]), chance.choice(["soon", *["2026-03-01"] * 199])] for _ in range(9000)]
    bad = [
        (number, name, cell)
        for number, row in enumerate(rows, start=2)
        for name, cell in zip(("Qty", "Due"), row, strict=True)
        if cell.isalpha()
    ]
    detail = refusal(desk.send("Qty,Due\n" + "\n".join(map(",".join, rows)), table, extra_rows="import"))
    assert (listed(detail), detail["more_bad_cells"]) == (bad[:50], len(bad) - 50)
    assert (detail["error"], detail["row"], detail["column"]) == ("invalid_value", *bad[0][:2])
    assert detail["message"].endswith(f"Other cells to correct: {len(bad) - 1}.")
    causes = {"Qty must be a whole number.", "Due must be a date such as 2026-03-01."}
    assert ({each["cause"] for each in detail["bad_cells"]}, desk.rows(table)) == (causes, [])


def test_a_new_table_lists_them_too(desk):
    content = "Code,Qty\nA,1\nB,x\nA,3\nA,y\n"
    typed = refusal(desk.send(content, columns={"Qty": {"type": "integer"}}))
    assert listed(typed) == [(3, "Qty", "x"), (5, "Qty", "y")]
    assert listed(refusal(desk.send(content, key="Code"), 409)) == [(4, "Code", "A"), (5, "Code", "A")]
    assert desk.names() == []


def test_the_cells_that_break_a_rule_are_listed_by_their_rows_in_the_file(desk):
    table = desk.create(Code={"type": "text", "required": True, "unique": True}, Qty="integer")
    desk.load("Code,Qty\nA,1\n", table)
    empty = refusal(desk.send("Code,Qty\nB,1\n\n,2\nC,3\n,4\n", table, extra_rows="import"), 409)
    assert (listed(empty), empty["row"]) == ([(4, "Code", ""), (6, "Code", "")], 4)
    content = "Code,Qty\nB,1\nA,2\nB,3\n"
    assert listed(refusal(desk.send(content, table), 409)) == [(3, "Code", "A"), (4, "Code", "B")]
    assert listed(refusal(desk.send(content, table, key="Code"), 409)) == [(4, "Code", "B")]
