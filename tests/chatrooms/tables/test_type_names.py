"""Only `column_types` knows the types by name. Everything else asks the type, so that a new one is one class."""

import ast
import re

import pytest

from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.column_types.scalars import DecimalNumber, Text
from tests.chatrooms.tables.transfer.desk import Desk
from tests.support.program import PROJECT

# Workflows and models have no columns. Their `type` is that of a step's parameter or a message's part.
NOT_ABOUT_COLUMNS = re.compile(r"/(column_types|migrations)/|^composer/(workflows|llm)/")
HOLDS_A_TYPE_NAME = re.compile(r"(\btype|value_type|type_name|\.shows|\.widget|kind\.name)$")
OTHER_NAMES = {"list", "rollup", None}


def constants(node):
    items = node.keys if isinstance(node, ast.Dict) else getattr(node, "elts", [node])
    return {item.value if isinstance(item, ast.Constant) else ... for item in items}


def branches_on_a_name(node):
    match node:
        case ast.Compare(left=left, comparators=others):
            sides = [left, *others]
        case ast.Match(subject=subject, cases=cases):
            sides = [subject, *(part for case in cases for part in ast.walk(case.pattern))]
        case ast.Tuple() | ast.List() | ast.Set() | ast.Dict():
            names = constants(node) - OTHER_NAMES
            return len(names) > 1 and names <= COLUMN_TYPES.keys()
        case _:
            return False
    return any(constants(side) & COLUMN_TYPES.keys() for side in sides) and any(
        HOLDS_A_TYPE_NAME.search(ast.unparse(side)) for side in sides
    )


def lines_that_name_types(source):
    nodes = list(ast.walk(ast.parse(source)))
    # Names that a refusal offers to the caller decide nothing.
    offered = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "choices"]
    return sorted({node.lineno for node in nodes if branches_on_a_name(node) and node not in offered})


@pytest.mark.parametrize(
    "source",
    [
        'column.type == "link"',
        '"link" != column.kind.name',
        'field.shows in ("user",)',
        'NUMERIC = {"integer", "decimal"}',
        'FORMATS = {"date": 1, "datetime": 2}',
        'match column.type:\n    case "user" | "link": pass',
    ],
)
def test_each_way_of_naming_a_type_is_found(source):
    assert lines_that_name_types(source) == [1]


def test_no_source_outside_column_types_branches_on_a_types_name():
    paths = [path for top in ("chatrooms", "commands", "composer", "config") for path in (PROJECT / top).rglob("*.py")]
    assert len(paths) > 100
    found = [
        f"{name}:{line}"
        for path in paths
        if not NOT_ABOUT_COLUMNS.search(name := path.relative_to(PROJECT).as_posix())
        for line in lines_that_name_types(path.read_text())
    ]
    assert found == []


class Email(Text):
    name = "email"


class Money(DecimalNumber):
    name = "money"


def test_a_new_type_is_one_class(cast, monkeypatch):
    for kind in (Email(), Money()):
        monkeypatch.setitem(COLUMN_TYPES, kind.name, kind)
    desk = Desk(cast)
    twice = {"type": "computed", "expression": "$row.Owed * 2"}
    table = desk.create(Address="email", Owed={"type": "money", "scale": 1}, Twice=twice)
    rows = desk.read('Address,Owed\nbo@example.com,"1,200.5"\n=cy@example.com,-3\n', table)
    assert rows == [["bo@example.com", "1200.5", "2401.0"], ["=cy@example.com", "-3.0", "-6.0"]]
    assert desk.export(table, search="CY@", where="$row.Owed < 0").splitlines()[1:] == [b"'=cy@example.com,-3.0,-6.0"]
