from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatrooms.core import json

text = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x00"))
numbers = st.integers(-(2**63), 2**63 - 1) | st.decimals(-(10**30), 10**30, places=12)
values = st.recursive(
    st.none() | st.booleans() | numbers | text, lambda inner: st.lists(inner) | st.dictionaries(text, inner)
)


@given(values)
def test_what_is_written_reads_back_exactly(value):
    assert json.loads(json.dumps(value)) == value


@given(values)
def test_what_is_stored_reads_back_exactly(value):
    assert json.loads_trusted(json.dumps_text(value)) == value


def test_a_stored_number_of_any_length_can_be_written_again():
    stored = f"[{2**63 - 1},{2**63},{'9' * 5000},0.10]"
    assert json.dumps_text(json.loads_trusted(stored)) == stored


def test_an_unbounded_number_keeps_its_exponent():
    assert json.dumps_unbounded(json.loads_trusted('{"tiny": [1e-999999]}')) == '{"tiny":[1E-999999]}'


def test_long_numbers_keep_every_digit():
    assert json.loads("[9007199254740993, 0.1, 12345678901234567890123]") == [
        9007199254740993,
        Decimal("0.1"),
        Decimal("12345678901234567890123"),
    ]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (rb'{"name": "a\u0000"}', "NUL"),
        (rb'{"\ud800": 1}', "surrogate"),
        (b'{"name": "\xff"}', "not valid JSON"),
        (b'{"name": NaN}', "not a number"),
        (b'{"name": 1e999999999}', "digits"),
        (b'{"name": 1e99999999999999999999999}', "digits"),
        (b'{"name": ' + b"9" * 5000 + b"}", "digits"),
        (b"[" * 65 + b"]" * 65, "nested"),
        (b"[" * 100_000, "nested"),
        (b'{"name": "x", "nmae": "y"}', "nmae"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_is_refused_with_its_cause(cast, body, cause):
    response = cast.owner.post("/private/chatrooms", body)
    assert response.status_code == 422
    assert cause in response.json()["detail"]["message"]
