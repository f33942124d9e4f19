import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from composer.workflows.failures import StepFailed
from composer.workflows.language import expressions
from composer.workflows.language.expressions import expand, parse_template
from composer.workflows.language.functions import FUNCTIONS

VARIABLES = {"a": "2", "word": " Hi ", "hole": "${a}", "steps.s": '{"list": [{"n": 9007199254740993.10}], "t": "x"}'}


def value_of(text):
    return expand(parse_template(text), lambda name: VARIABLES.get(name, ""))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("${a}-${variables.a}-${missing}-${a + a}", "2-2--"),
        ("${'x, (y'} ${\"it's\"} ${1.50} ${TRUE}", "x, (y it's 1.50 true"),
        ("${hole} ${unclosed", "${a} ${unclosed"),
        ("${UPPER(trim(word))}${length(word)}${lower('A')}", "HI4a"),
        ("${concat('a,', ')', a)}", "a,)2"),
        (
            "${add(0.1, 0.2)} ${sub(10, a, 3)} ${mul(50, a)} ${div(1, 3)} ${sub(a, a)}",
            "0.3 5 100 0.33333333333333333 0",
        ),
        ("${eq('1.0', 1)} ${eq('A', 'a')} ${lt(9, 10)} ${gte(a, 3)}", "true true true false"),
        ("${not('0.0')} ${and(a, 'FALSE')} ${or('', 'x')} ${isBlank(' ')}", "true false true true"),
        ("${if(a, 'yes', div(1, 0))}", "yes"),
        ("${json('a\"b')}", 'a\\"b'),
        ("${steps.s.json.list.0.n} ${steps.s.json.t}", "9007199254740993.10 x"),
    ],
)
def test_values(text, expected):
    assert value_of(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("${div(1, 0)}", "division by zero"),
        ("${div(0, 0)}", "division by zero"),
        ("${add(word, 1)}", "non-numeric"),
        ("${lt('', 1)}", "non-numeric"),
        ("${mul(1e300, 1e300)}", "too large"),
        ("${uper(a)}", "unknown function 'uper' .did you mean 'upper'"),
        ("${upper(a, a)}", "wrong number of arguments"),
        ("${steps.s.json.nope}", "nothing at 'nope'"),
        ("${" + "trim(" * 500 + ")" * 500 + "}", "Expression limit"),
    ],
)
def test_a_mistake_fails_the_step(text, cause):
    with pytest.raises(StepFailed, match=cause):
        value_of(text)


@given(st.text())
def test_a_value_cannot_change_the_shape_of_a_map(text):
    assert json.loads(expand({"k": [parse_template("${x}")]}, lambda name: text)) == {"k": [text]}


@given(st.lists(st.sampled_from([*(f"{name}(" for name in FUNCTIONS), *"(),'\"a0", "1e999", "steps.s.json", "."])))
def test_any_expression_gives_text_or_a_reason(pieces):
    try:
        assert isinstance(value_of("${" + "".join(pieces) + ")}"), str)
    except StepFailed as failure:
        assert failure.message


def test_a_field_that_every_item_reads_is_parsed_once(monkeypatch):
    parsed, template = [], parse_template("${steps.s.json.unit}")
    monkeypatch.setattr(expressions, "read_json", lambda text: parsed.append(text) or json.loads(text))
    units = [expand(template, lambda name, unit=unit: json.dumps({"unit": unit})) for unit in ["kg", "lb"] * 50]
    assert (units, len(parsed)) == (["kg", "lb"] * 50, 2)
