import pytest

from tests.chatrooms.tables.transfer.desk import refusal


def column(*cells, separator=","):
    return f"Row{separator}Value\n" + "".join(f'x{separator}"{cell}"\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "type", "values"),
    [
        (["1", "-20", "", "NULL", " n/a "], "integer", [1, -20, None, None, None]),
        (["9007199254740993", "9223372036854775807"], "integer", [9007199254740993, 2**63 - 1]),
        (["1.5", "2", "0.125"], "decimal", ["1.500", "2.000", "0.125"]),
        (["1,234.50", "1,200", "(35.01)", "−2", "１２"], "decimal", ["1234.50", "1200.00", "-35.01", "-2.00", "12.00"]),
        (["-35,01", "1.234,5", "1\u00a0200"], "decimal", ["-35.01", "1234.50", "1200.00"]),
        (["1.5E+03", "7.5e-02"], "decimal", ["1500.000", "0.075"]),
        (["TRUE", "false", ""], "boolean", [True, False, None]),
        (["1996-07-04 00:00:00.000", "NULL"], "date", ["1996-07-04", None]),
        (["1/3/2026", "25/12/2026"], "date", ["2026-03-01", "2026-12-25"]),
        (["1/3/2026", "12/25/26"], "date", ["2026-01-03", "2026-12-25"]),
        (["2026/3/1", "1 Mar 2026", "March 1st, 2026", "2026年3月1日", "01-MAR-26"], "date", ["2026-03-01"] * 5),
        (["2026/3/1 下午 01:05:00", "2026-03-01T21:05+08:00"], "datetime", ["2026-03-01T13:05:00+00:00"] * 2),
    ],
)
def test_a_column_gets_the_type_of_its_values(desk, cells, type, values):
    table = desk.load(column(*cells))
    assert table["columns"][1]["type"] == type
    assert [value for _, value in desk.rows(table)] == values


@pytest.mark.parametrize(
    "cells",
    [
        ["0912345678", "00501"],
        ["12345678901234567890", "1"],
        ["9223372036854775808"],
        ["0.1234567890123456789"],
        ["+886912345678"],
        ["912 345 678"],
        ["12E3", "1E5"],
        ["192.168.100.200"],
        ["1.2.10", "10-11-12"],
        ["$5", "12%"],
        ["10²"],
        ["1.5", "1,25"],
        ["2026-02-30"],
        ["NULL", "N/A"],
        ["yes", "no"],
        [" padded ", "two\nlines"],
    ],
)
def test_inference_never_changes_a_value(desk, cells):
    assert [value for _, value in desk.read(column(*cells))] == cells


def test_inference_reads_the_whole_column(desk):
    table = desk.load(column(*["1"] * 9000, "about 5"))
    assert table["columns"][1]["type"] == "text"


@pytest.mark.parametrize(
    ("content", "parameter", "answers"),
    [
        (column("02/02/2026", "01/02/2026"), "date_order", {"dmy": "2026-02-01", "mdy": "2026-01-02"}),
        (column("7", "1,200"), "decimal_mark", {".": 1200, ",": "1.200"}),
        (column("7", "1.200", separator=";"), "decimal_mark", {".": "1.200", ",": 1200}),
    ],
)
def test_an_ambiguous_value_is_asked_about(desk, content, parameter, answers):
    detail = refusal(desk.send(content))
    assert (detail["row"], detail["column"], detail["parameter"]) == (3, "Value", parameter)
    assert detail["choices"] == list(answers)
    assert desk.names() == []
    for answer, value in answers.items():
        assert desk.read(content, **{parameter: answer})[1][1] == value


def test_one_column_settles_another(desk):
    assert desk.read("A;B;C;D\n01/02/2026;25/12/2026;1.200;0,5\n") == [["2026-02-01", "2026-12-25", 1200, "0.5"]]


def test_a_quoted_list_does_not_turn_points_into_thousands(desk):
    assert refusal(desk.send('Ids,Weight\n"1,2",1.234\n'))["parameter"] == "decimal_mark"


def test_a_preview_shows_the_types_and_makes_nothing(desk):
    response = desk.send("Item,Price,Due\nTea,1.5,1 Mar 2026\nJam,2,\n", preview="true")
    report = response.json()
    assert (response.status_code, report["status"], report["row_count"]) == (200, "preview", 2)
    assert [(c["name"], c["type"]) for c in report["columns"]] == [
        ("Item", "text"), ("Price", "decimal"), ("Due", "date"),
    ]  # fmt: skip
    assert report["rows"] == [["Tea", "1.5", "2026-03-01"], ["Jam", "2.0", None]]
    assert desk.names() == []


def test_the_caller_may_choose_types_and_names(desk):
    choices = {"Zip": {"type": "text"}, "state": {"type": "select", "name": "Status"}, "#3": {"skip": True}}
    table = desk.load("Zip,State,Junk\n12345,open,x\n67890,shut,y\n", columns=choices)
    assert [(c["name"], c["options"]) for c in table["columns"]] == [("Zip", None), ("Status", ["open", "shut"])]
    assert desk.rows(table) == [["12345", "open"], ["67890", "shut"]]


def test_a_chosen_type_that_does_not_fit_leaves_no_table(desk):
    detail = refusal(desk.send(column(*["1"] * 50, "about 5"), columns={"Value": {"type": "integer"}}))
    assert (detail["row"], detail["column"]) == (52, "Value")
    assert desk.names() == []
