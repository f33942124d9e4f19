from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatrooms.tables.schema.column_types import COLUMN_TYPES, BadValue, ValueRules
from tests.support.cast import Cast
from tests.support.tables import Sheet, column, refused

DAY = timedelta(days=1)
RULES = ValueRules(options=("a", "b, c", 'say "d"'), time_zone="Asia/Taipei")


def test_every_type_reads_back_in_its_json_form():
    cast = Cast(time_zone="Asia/Taipei")
    cases = {
        "text": ("00501", "00501"),
        "boolean": (False, False),
        "integer": (9007199254740993, 9007199254740993),
        "decimal": (Decimal("-2.345"), "-2.35"),
        "date": ("2026-03-01", "2026-03-01"),
        "datetime": ("2026-03-01T00:30", "2026-03-01T00:30:00+08:00"),
        "user": (str(cast.owner.id), str(cast.owner.id)),
        "select": ("a", "a"),
        "multi_select": (["b", "a", "b"], ["b", "a"]),
    }
    columns = [column(name, name, **({"options": ["a", "b"]} if "select" in name else {})) for name in cases]
    table = Sheet(cast, "T", columns)
    table.add({name: sent for name, (sent, _) in cases.items()}, dict.fromkeys(cases, ""))
    assert table.rows() == [{name: shown for name, (_, shown) in cases.items()}, dict.fromkeys(cases)]
    assert len(table.rows(where="$row.datetime = date('2026-03-01')")) == 1


def test_today_is_the_companys_from_its_first_minutes_to_its_last():
    table = Sheet(Cast(time_zone="Asia/Taipei"), "T", [column("At", "datetime")])
    today = datetime.now(ZoneInfo("Asia/Taipei")).date()
    first, last, _, _ = table.fill(
        "At", [f"{today}T00:30", f"{today}T23:30", f"{today - DAY}T23:30", f"{today + DAY}T00:30"]
    )
    assert table.all_ids(where="$row.At = $today") == [first, last]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("text", 5),
        ("boolean", "true"),
        ("integer", True),
        ("integer", Decimal("1.5")),
        ("integer", 2**63),
        ("decimal", "NaN"),
        ("decimal", "-35,01"),
        ("decimal", "1_000"),
        ("decimal", "1e40"),
        ("date", "20260301"),
        ("date", "2026-02-30"),
        ("date", "2026-03-01T10:00"),
        ("datetime", "0001-01-01T00:00"),
        ("select", "A"),
        ("multi_select", "a"),
        ("link", True),
        ("attachment", ["x"]),
        ("autonumber", "1"),
    ],
)
def test_a_value_of_another_kind_is_refused(name, value):
    with pytest.raises(BadValue):
        COLUMN_TYPES[name].read(value, RULES)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.decimals() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "x"]), inner),
    max_leaves=4,
)


@given(JSON)
def test_any_json_is_read_or_refused_by_name(value):
    for kind in COLUMN_TYPES.values():
        try:
            read = kind.read(value, RULES)
        except BadValue as error:
            assert str(error)
        else:
            assert kind.read(kind.to_json(read, RULES), RULES) == read


VALUES = {
    "boolean": st.booleans(),
    "integer": st.integers(-(2**63), 2**63 - 1),
    "decimal": st.decimals(-(10**20), 10**20, places=2),
    "date": st.dates(),
    "datetime": st.datetimes(datetime(1980, 1, 1), datetime(9000, 1, 1), timezones=st.just(UTC)),
    "multi_select": st.lists(st.sampled_from(RULES.options), min_size=1, unique=True),
}


@given(st.fixed_dictionaries(VALUES))
def test_a_value_survives_being_text(values):
    for name, value in values.items():
        kind = COLUMN_TYPES[name]
        assert kind.read_text(kind.to_text(value, RULES), RULES) == value


def test_a_user_of_another_company_is_refused(cast, sheet):
    refused(sheet("T", column("Who", "user")).write({"Who": str(cast.outsider.id)}), 422, "invalid_value")


def test_a_long_run_of_digits_that_is_no_number_is_refused():
    """A pattern that could split the digits in many ways would try them all, for hours."""
    with pytest.raises(BadValue):
        COLUMN_TYPES["decimal"].read("1" * 10**6 + "x", RULES)
