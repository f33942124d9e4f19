import json

from hypothesis import given
from hypothesis import strategies as st

from chatrooms.core.schemas import format_path
from commands.pages.json_lines import lines_by_path

MARKER = "the marked value"
NOISE = st.recursive(
    st.none() | st.integers() | st.text('{}[],:"\\\n a'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("xyz", min_size=1), inner, max_size=3),
    max_leaves=5,
)


@given(st.lists(st.sampled_from(["steps", "品名", 0, 2]), max_size=4), NOISE)
def test_a_path_is_found_on_its_line(keys, noise):
    location, document = ("definition", *keys), MARKER
    for key in reversed(location):
        document = (
            [*[noise] * key, document, noise] if isinstance(key, int) else {"a": noise, key: document, "b": noise}
        )
    text, path = json.dumps(document, indent=2), format_path(location)
    line = text[: text.index(MARKER)].count("\n") + 1

    assert lines_by_path(text, {path, f"{path}.missing"}) == {path: line, f"{path}.missing": line}
