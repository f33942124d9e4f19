import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatrooms.core.web.merging import Merge, Part


def merge(rule, opened, mine, theirs, choose=None):
    """The result, or with no choice each conflict's two values."""
    sides = [{"it": each} for each in (opened, mine, theirs)]
    first = Merge({})
    result = first.of(*sides, {"it": Part("It", rule)})["it"]
    if choose:
        second = Merge({each.token: choose for each in first.conflicts})
        result = second.of(*sides, {"it": Part("It", rule)})["it"]
        assert not second.conflicts
        return result
    return [(each.mine, each.theirs) for each in first.conflicts] or result


@pytest.mark.parametrize(
    ("rule", "opened", "mine", "theirs", "expected"),
    [
        ("value", 1, 1, 2, 2),
        ("value", 1, 2, 2, 2),
        ("value", 1, 2, 3, [(2, 3)]),
        ("value", 1, True, 3, [(True, 3)]),
        ("members", ["a", "b"], ["b", "c"], ["a", "b", "d"], ["b", "d", "c"]),
        ("nested", {"a": 1, "b": 1}, {"b": 1}, {"a": 1, "b": 2, "c": 3}, {"b": 2, "c": 3}),
        ("nested", {"a": 1}, {}, {"a": 2}, [(None, 2)]),
        ("nested", [1, 2], [5, 3], [1, 6], [([3], [6])]),
        ("nested", [1, 2], [1, 2, 3], [1, 2, 4], [1, 2, 4, 3]),
        ("lines", "a\nb\nc", "A\nb\nc", "a\nB\nc", "A\nB\nc"),
        ("lines", "a\nb\nc", "a\nb\nb2\nc", "a\nc", [(["b", "b2"], [])]),
    ],
)
def test_different_things_both_hold_and_the_same_thing_is_asked(rule, opened, mine, theirs, expected):
    assert merge(rule, opened, mine, theirs) == expected


def test_lines_added_at_one_place_can_both_be_kept():
    assert merge("lines", "a", "a\nb", "a\nc", choose="both") == "a\nc\nb"


def test_a_choice_does_not_cover_a_value_that_has_changed_again():
    parts, asked = {"it": Part("It")}, Merge({})
    asked.of({"it": 1}, {"it": 2}, {"it": 3}, parts)
    again = Merge({asked.conflicts[0].token: "mine"})
    again.of({"it": 1}, {"it": 2}, {"it": 4}, parts)
    assert [each.theirs for each in again.conflicts] == [4]


EDITS = st.lists(st.sampled_from(["keep", "keep", "drop", "change", "add"]), min_size=8, max_size=8)


@given(EDITS, EDITS, st.sampled_from(["mine", "theirs"]))
def test_the_chosen_side_loses_no_line_and_none_is_doubled(my_edits, their_edits, chosen):
    def edited(edits, who):
        made = {"keep": "{0}", "drop": "", "change": "{1}{0}", "add": "{0} {1}{0}"}
        return ["top", *(line for at, edit in enumerate(edits) for line in made[edit].format(at, who).split())]

    opened, sides = edited(["keep"] * 8, ""), {"mine": edited(my_edits, "m"), "theirs": edited(their_edits, "t")}
    result = merge("lines", *map("\n".join, (opened, *sides.values())), choose=chosen).split("\n")

    assert len(result) == len(set(result))
    assert set(sides[chosen]) - set(opened) <= set(result)
    assert set(sides["mine"]) & set(sides["theirs"]) <= set(result)
    assert not (set(opened) - set(sides[chosen])) & set(result)
