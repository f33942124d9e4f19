import pytest
from django.utils.http import urlsafe_base64_decode
from hypothesis import given
from hypothesis import strategies as st

from chatrooms.core.errors import Refusal
from chatrooms.core.web.cursors import seal_cursor, unseal_cursor


@given(st.integers(10**6, 2**63))
def test_a_cursor_hides_its_number_and_serves_one_list(number):
    cursor = seal_cursor("runs", number)

    assert unseal_cursor("runs", cursor) == number
    assert seal_cursor("runs", number) == cursor
    assert str(number).encode() not in urlsafe_base64_decode(cursor)
    with pytest.raises(Refusal):
        unseal_cursor("history", cursor)


@given(st.text(min_size=1))
def test_a_made_up_cursor_is_refused(text):
    with pytest.raises(Refusal, match="not one that this list gave"):
        unseal_cursor("runs", text)
