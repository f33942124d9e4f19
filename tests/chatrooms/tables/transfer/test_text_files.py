import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chatrooms.tables.transfer import limits
from tests.chatrooms.tables.transfer.desk import Desk, refusal
from tests.support.cast import Cast

PLAIN = "Item,Qty,Price\nTea,5,1.50\nJam,2,3.25\n"
ROWS = [["Tea", 5, "1.50"], ["Jam", 2, "3.25"]]


def names(table):
    return [column["name"] for column in table["columns"]]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "|"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", ", "),
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace("\nJam", "\n\n  \n,,\nJam") + ",,\n\n",
        "\ufeff" + PLAIN,
        "sep=;\n" + PLAIN.replace(",", ";"),
        "Stock list\n\n" + PLAIN,
        "Stock list,,\n" + PLAIN,
        "Stock list, March\n\n" + PLAIN.replace(",", ";"),
        "# Exported: 2026-03-01\n# Source: till\n" + PLAIN,
        "Exported:,2026-03-01\n" + PLAIN,
        PLAIN.replace("Tea", "Tea\0\0"),
    ],
)
def test_files_as_people_save_them(desk, content):
    table = desk.load(content)
    assert (names(table), desk.rows(table)) == (["Item", "Qty", "Price"], ROWS)
    assert desk.read(content, table) == ROWS * 2


@pytest.mark.parametrize(("encoding", "codec", "name"), [("gbk", "gbk", "王喆"), ("big5", "cp950", "裏碁許功")])
def test_another_encoding_must_be_named(desk, encoding, codec, name):
    content = f"姓名\n{name}\n".encode(codec)
    assert "`encoding`" in refusal(desk.send(content))["message"]
    assert desk.names() == []
    assert desk.read(content, encoding=encoding) == [[name]]


@pytest.mark.parametrize("encoding", ["nope", "zlib", "unicode_escape"])
def test_an_unknown_encoding_is_refused(desk, encoding):
    assert refusal(desk.send(PLAIN, encoding=encoding))["parameter"] == "encoding"


def test_repeated_and_empty_headers_keep_their_values(desk):
    table = desk.load("Name,,Name\na,b,c\n")
    assert (names(table), desk.rows(table)) == (["Name", "Column 2", "Name"], [["a", "b", "c"]])
    assert desk.read("Name,,Name\nd,e,f\n", table)[1] == ["d", "e", "f"]


def test_any_text_can_be_a_name(desk):
    headers = ["品名", "單價", "長" * 29 + "甲", "長" * 29 + "乙", "50% $$ {x}; --"]
    assert names(desk.load(",".join(headers) + "\n1,2,3,4,5\n")) == headers


def test_a_row_that_may_be_a_title_or_the_header_is_asked_about(desk):
    content = "Tags\nred;big\nblue;small\n"
    assert refusal(desk.send(content))["choices"] == [1, 2]
    assert desk.read(content, header_row=1) == [["red;big"], ["blue;small"]]
    assert desk.read(content, header_row=2) == [["blue", "small"]]


def test_a_file_may_have_no_header(desk):
    assert desk.read("1,a\n2,b\n", header_row=0) == [[1, "a"], [2, "b"]]


def test_a_totals_row_is_asked_about(desk):
    content = PLAIN + "Total,7,4.75\n"
    assert refusal(desk.send(content))["choices"] == [3, 4]
    assert desk.read(content, last_row=3) == ROWS
    assert len(desk.read(content, last_row=4)) == 3


def test_a_row_of_units_is_asked_about(desk):
    content = PLAIN.replace("\nTea", "\n,kg,$\nTea")
    assert refusal(desk.send(content))["parameter"] == "first_row"
    assert desk.read(content, first_row=3) == ROWS


@pytest.mark.parametrize("row", ["Big, red,1,2.00", '"Open,1,2.00', "a\0b,1,2.00"])
def test_a_malformed_row_is_named(desk, row):
    assert refusal(desk.send(f"{PLAIN}{row}\nEnd,1,1.00\n"))["row"] == 4


def test_a_table_is_named_after_its_file(desk):
    assert [desk.load(PLAIN, filename="庫存.CSV")["name"] for _ in range(2)] == ["庫存", "庫存 2"]
    assert refusal(desk.send(PLAIN, name="庫存"), 409)["error"] == "name_conflict"


def test_a_missing_or_empty_file_is_refused(desk):
    assert "`file`" in refusal(desk.cast.owner.upload(f"{desk.tables}/import", {}))["message"]
    assert "empty" in refusal(desk.send("\n,,\n"))["message"]


@pytest.mark.parametrize("limit", ["MAX_TEXT_BYTES", "MAX_ROWS", "MAX_CELLS", "MAX_ROW_CHARACTERS"])
def test_a_file_past_a_limit_is_refused(desk, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    assert refusal(desk.send(PLAIN), 413)["error"] == "too_large"


def test_too_many_columns_are_refused(desk):
    assert "250 columns" in refusal(desk.send(",".join(f"c{n}" for n in range(251))), 413)["message"]


def test_any_text_is_imported_or_refused_with_a_reason():
    desk = Desk(Cast())
    table = desk.create(A="integer", B="date", C="decimal")
    pieces = [*',,,;\t\n\n\r"ABC 019.-/e', "2026-03-01", "1e999", "NULL", "\0", "'=", "Total"]

    @settings(max_examples=150)
    @given(st.lists(st.sampled_from(pieces), max_size=25).map("".join))
    def check(content):
        assert desk.send(content, preview="true").status_code in (200, 422)
        assert desk.send("A,B,C\n" + content, table, preview="true").status_code in (200, 422)

    check()


@pytest.mark.parametrize(
    ("encoding", "words"), [("big5", "許功蓋"), ("cp1252", "Café Müller"), ("cp932", "東京"), ("utf-16", "Zoë")]
)
def test_the_question_of_encoding_shows_how_the_first_telling_words_read(desk, encoding, words):
    plain = "" if encoding == "utf-16" else "Ann Lee,Oslo\n" * 12_000
    samples = refusal(desk.send(f"Name,City\n{plain}Bo,{words}\n".encode(encoding)))["samples"]
    assert samples[encoding] == words
    assert "utf-8" not in samples and len(samples) == len(set(samples.values()))
