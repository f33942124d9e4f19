"""A row that is not clearly a record is asked about."""

import pytest

from tests.chatrooms.tables.transfer.desk import refusal

STOCK = "Id,Item,Qty\n1,tea,5\n2,rice,7\n"
ROWS = [[1, "tea", 5], [2, "rice", 7]]


@pytest.mark.parametrize(
    "label",
    [
        "Subtotal",
        "小計",
        "合　計",
        "Sub-total:",
        "Zwischensumme",
        "Sous-total",
        "Итого",
        "소계",
        "North Total",
        "本頁小計",
    ],
)
def test_a_subtotal_is_asked_about(desk, label):
    content = f"Item,Qty\ntea,1\nrice,2\n{label},3\noil,4\n"
    detail = refusal(desk.send(content))
    assert (detail["row"], detail["parameter"]) == (4, "extra_rows")
    table = desk.load(content, extra_rows="skip")
    assert (desk.rows(table), table["imported"]["left_out"]) == ([["tea", 1], ["rice", 2], ["oil", 4]], 1)
    assert desk.read(content, extra_rows="import")[2] == [label, 3]


@pytest.mark.parametrize("row", ["Id,Item,Qty", "Drinks,,", ",Total for drinks,99", "Page 1 of 2,,", "\nDry goods,,"])
def test_headings_and_page_breaks_are_asked_about(desk, row):
    content = f"{STOCK}{row}\n3,oil,4\n"
    assert refusal(desk.send(content))["parameter"] == "extra_rows"
    assert desk.read(content, extra_rows="skip") == [*ROWS, [3, "oil", 4]]


@pytest.mark.parametrize(
    "footer",
    [
        "\nPrepared by the stockroom\n",
        "Prepared by the stockroom\n",
        "Total,,12\nPrepared by the stockroom\n",
        "Total,,12\n\nPrepared by the stockroom\nChecked,2026-03-01\n",
        ",,12\n",
        "製表：王,,審核：李\n",
        "\n(2 rows affected)\n",
        "```\n",
    ],
)
def test_a_footer_is_asked_about(desk, footer):
    detail = refusal(desk.send(STOCK + footer))
    leave_out, take = detail["choices"]
    assert detail["parameter"] == "last_row"
    assert desk.read(STOCK + footer, last_row=leave_out) == desk.read(STOCK + footer, extra_rows="skip") == ROWS
    assert len(desk.read(STOCK + footer, last_row=take)) > 2


def test_a_note_under_a_table_of_words_is_asked_about(desk):
    assert refusal(desk.send("Name,City\nAnn,Oslo\nBo,Rome\n\nFrom the front desk\n"))["row"] == 5


def test_totals_are_found_anywhere_in_a_long_file(desk):
    lines = ["Item,Qty", *(f"item {n},1" for n in range(12_000)), "Total,12000", "", "Prepared by Ann"]
    lines.insert(4001, "Subtotal,4000")
    report = desk.send("\n".join(lines), extra_rows="skip", preview="true").json()
    assert (report["row_count"], report["left_out"]) == (12_000, 3)


def test_a_bank_statement_loses_its_balances_when_told_to(desk):
    content = (
        "Account:,12-3456\n\nDate,Details,Amount,Balance\n25/03/2026,Opening balance,,100.00\n"
        "26/03/2026,TOTAL STATION 12,-20.00,80.00\n27/03/2026,Pay,50.00,130.00\n31/03/2026,Closing balance,,130.00\n"
    )
    assert refusal(desk.send(content))["row"] == 4
    assert [row[1] for row in desk.read(content, extra_rows="skip")] == ["TOTAL STATION 12", "Pay"]


@pytest.mark.parametrize(
    "content",
    [
        "Item,Qty\ntea,1\nrice,2\nColgate Total,7\nSumac,10\n會計,20\n",
        "Id,Item,Qty\n1,tea,5\n2,rice,7\n3,Total Recall,1\n",
        "Name,Mail,Age\nAnn,a@example.com,30\nBo,,\nCy,c@example.com,41\nDi,,\n",
        "Title,Year\nAlien,1979\nDune: Part Two,2024\n",
        "Name,City\n\nAnn,Oslo\n\nBo,\n\nCy,Rome\n",
        "Region,2025,2026\nNorth,5,7\nSouth,1,2\n",
        "Item,2026-01-01,2026-02-01\ntea,5,7\nrice,1,2\n",
        "Name,Mail\nAnn,a@example.com\n",
    ],
)
def test_an_ordinary_file_needs_no_answer(desk, content):
    assert len(desk.read(content)) == len([line for line in content.splitlines() if line]) - 1


@pytest.mark.parametrize(
    "content",
    ["2026-03-01,tea,12.50\n2026-03-02,rice,7.25\n", "tea,2000\nrice,1500\n", "Ann,a@example.com\nBo,b@example.com\n"],
)
def test_a_first_row_like_the_others_is_asked_about(desk, content):
    detail = refusal(desk.send(content))
    assert (detail["row"], detail["parameter"], detail["choices"]) == (1, "header_row", [0, 1])
    assert len(desk.read(content, header_row=0)) == 2


def test_a_title_above_a_table_with_no_header_is_asked_about(desk):
    content = "March\n\n2026-03-01,tea,12\n2026-03-02,rice,7\n"
    assert refusal(desk.send(content))["choices"] == [0, 3]
    assert refusal(desk.send(content, header_row=0))["choices"] == [3, 1]
    assert desk.read(content, header_row=0, first_row=3) == [["2026-03-01", "tea", 12], ["2026-03-02", "rice", 7]]
