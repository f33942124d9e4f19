from random import Random

import pytest
from pydantic_core import SchemaError

from chatrooms.expressions import types
from chatrooms.tables.sql import fetch_row
from commands.language.input_fields import InputField
from commands.language.inputs.patterns import for_postgresql, is_portable

PIECES = [*"a1^$*+?|()[]-.", "{2}", "{1,}", "{300}", "(?:", "[^a]", r"\d", r"\w", r"\S", r"\b", r"\A", r"\-", r"\pL"]
TEXTS = ["a", "aa1", "1-a", "a a", "-"]


@pytest.mark.parametrize("pattern", [r"^[A-Z]{2,3}-\d+$", r"^[^@\s]+@[^@\s]+\.\w+$", r"^\+?[\d ()*-]+?$", "^[一-龥]+$"])
def test_usual_patterns_are_portable(pattern):
    assert is_portable(pattern)


def test_both_engines_agree_on_portable_patterns(cast):
    random, compared = Random(1), 0
    for pattern in {"".join(random.choices(PIECES, k=random.randint(1, 5))) for _ in range(3000)}:
        try:
            matcher = InputField("x", "text", types.TEXT, pattern=pattern).matcher
        except SchemaError:
            continue
        if is_portable(pattern):
            compared += 1
            (found,) = fetch_row("SELECT ARRAY(SELECT unnest(%s::text[]) ~ %s)", [TEXTS, for_postgresql(pattern)])
            assert found == [matcher.isinstance_python(text) for text in TEXTS], pattern
    assert compared > 300
