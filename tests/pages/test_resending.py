"""A form that is sent again under its key."""

import pytest

from chatrooms.core.models import ApiKey, Chatroom
from chatrooms.core.pages import rooms
from tests.pages.shop import make_products, save, sell

KEYED = {"HX-Request": "true", "Idempotency-Key": "one form"}


@pytest.fixture
def send(cast, signed_in):
    client = signed_in(cast.owner)
    return lambda address, **fields: client.post(address, fields, headers=KEYED)


def test_a_refusal_leaves_the_key_free_and_a_repeat_goes_where_the_first_went(cast, send):
    answers = [send("/rooms/new", name=name) for name in ("", "Depot", "Depot", "Depots")]

    assert [each.status_code for each in answers] == [422, 204, 204, 409]
    assert answers[1]["HX-Redirect"] == answers[2]["HX-Redirect"]
    assert "What you sent earlier went through" in answers[3].json()["message"]
    assert sorted(Chatroom.objects.filter(company=cast.company).values_list("name", flat=True)) == ["Depot", "Shop"]


def test_a_secret_that_was_shown_once_is_neither_kept_nor_made_twice(cast, send):
    answers = [send("/account/keys", name="CI", days=30, scopes="run") for _ in range(2)]

    assert [each.status_code for each in answers] == [200, 409]
    assert ApiKey.objects.filter(user=cast.owner.user).count() == 1


def test_after_a_crash_the_page_says_that_it_does_not_know(send, monkeypatch):
    monkeypatch.setattr(rooms, "room_home", lambda _room: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        send("/rooms/new", name="Depot")
    assert "may have gone through" in send("/rooms/new", name="Depot").json()["message"]


def test_a_run_that_waits_is_not_asked_for_twice_even_with_a_mistyped_correction(cast, signed_in):
    products = make_products(cast)
    products.gate(approver_ids=[cast.owner.id])
    client, address = signed_in(cast.member), f"{save(cast, sell())}/run"
    form = {"key": "one form", "inputs.product": products.chai}

    answers = [client.post(address, form | {"inputs.quantity": each}).text for each in (9, "five", 5)]

    assert ["Your earlier run went through, and waits" in each for each in answers] == [False, True, True]
    assert len(cast.owner.get(f"{cast.url}/runs").json()["items"]) == 2
