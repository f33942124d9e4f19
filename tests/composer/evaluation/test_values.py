from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from composer.evaluation.naming import Sighting, is_held
from composer.evaluation.values import is_same, pair_off


@pytest.mark.parametrize(
    ("expected", "actual", "same"),
    [
        (12.5, "12.50", True),
        (12.5, "12.51", False),
        ("0912", "912", False),
        (True, 1, False),
        (0, None, False),
        ("2040-03-01T09:00:00Z", "2040-03-01T17:00:00+08:00", True),
        ("$now", "2020-03-01T09:00:00Z", False),
        (["a", "b"], ["b", "a"], True),
        (["a"], ["a", "b"], False),
    ],
)
def test_values_are_compared_by_meaning(expected, actual, same):
    assert is_same(expected, actual, {}) is same


@given(st.lists(st.sets(st.integers(0, 3)), max_size=4), st.lists(st.integers(0, 3), max_size=4))
def test_items_pair_off_exactly_when_some_order_fits(wanted, found):
    some_order_fits = len(wanted) == len(found) and any(
        all(map(set.__contains__, wanted, order)) for order in permutations(found)
    )
    assert pair_off(wanted, found, set.__contains__) is some_order_fits


def test_an_output_name_must_mean_the_same_in_every_trial():
    assert not is_held([Sighting(1, {"a": 1, "b": 2}), Sighting(3, {"a": 4, "b": 3})], {})


def test_values_must_stand_in_the_right_rows():
    expected = [{"who": "Ann", "n": 1}, {"who": "Bo", "n": 2}]
    assert is_held([Sighting(expected, {"T": [{"x": 2, "y": "Bo"}, {"x": 1, "y": "Ann"}]})], {})
    assert not is_held([Sighting(expected, {"T": [{"x": 1, "y": "Bo"}, {"x": 2, "y": "Ann"}]})], {})
