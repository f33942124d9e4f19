"""Only the Reader puts a user's table into SQL to read from. Other code asks it, or names `WHOLE_DATA`."""

import re

import pytest
from django.conf import settings

# Modules and folders that may use a table's physical name in any way, and why.
EXEMPT = {
    "chatrooms/expressions/sight.py": "It is the sight of the whole data, which the Reader narrows.",
    "chatrooms/expressions/schema.py": "It names the type of a table's rows.",
    "chatrooms/expressions/types.py": "It names the type of a table's rows.",
    "chatrooms/tables/schema/": "It makes the tables and their constraints.",
    "chatrooms/tables/changes/": "A table's managers change its columns, in every row.",
    "chatrooms/tables/reads/indexes.py": "It makes indexes.",
    "chatrooms/tables/reads/index_building.py": "It makes indexes.",
    "chatrooms/tables/reads/statistics.py": "It reads the planner's statistics, and no record.",
    "chatrooms/tables/writes/engine/record_ids.py": "It finds a table's sequence.",
}
_PHYSICAL_NAME = re.compile(r"\.relation\b|\.physical_name\b|\btbl_")
_NOT_A_READ = re.compile(r"(INSERT INTO |UPDATE |DELETE FROM |COPY |NULL::)\{\w+\.relation\}")


def reads_directly(line):
    return bool(_PHYSICAL_NAME.search(_NOT_A_READ.sub("", line)))


def direct_reads():
    for package in ("chatrooms", "commands", "composer", "config"):
        for path in (settings.BASE_DIR / package).rglob("*.py"):
            if "migrations" not in path.parts:
                name = path.relative_to(settings.BASE_DIR).as_posix()
                yield from (f"{name}: {line.strip()}" for line in filter(reads_directly, path.read_text().splitlines()))


def test_no_other_code_reads_a_table_by_its_physical_name():
    assert [each for each in direct_reads() if not each.startswith(tuple(EXEMPT))] == []


def test_every_exemption_is_needed():
    found = list(direct_reads())
    assert [place for place in EXEMPT if not any(each.startswith(place) for each in found)] == []


@pytest.mark.parametrize(
    ("line", "is_read"),
    [
        ('f"SELECT * FROM {table.relation}"', True),
        ('f"UPDATE {table.relation} SET a = b FROM {other.relation}"', True),
        ("source = table.relation", True),
        ('f"{table.physical_schema}.{table.physical_name}"', True),
        ('f"DELETE FROM {table.relation} WHERE id = 1"', False),
    ],
)
def test_a_read_is_told_from_the_target_of_a_write(line, is_read):
    assert reads_directly(line) == is_read
