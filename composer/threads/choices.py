"""What a person picked, corrected or was shown in a thread.

It may hold records' values, so it is stored apart from the checkpoint, and the agent never reads it.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from pydantic import Field

from chatrooms.core.schemas import Shape
from chatrooms.core.storage.database import fetch_one
from composer.schemas import Json
from composer.threads.checkpoints import seal_shape, unseal_shape
from composer.threads.items import Card

MOST_PICKS = 200
LONGEST_VALUE = 200


class Pick(Shape):
    """The value of a column that the person meant by a text."""

    column_id: str = Field(max_length=64)
    text: str = Field(max_length=LONGEST_VALUE)
    value: str = Field(max_length=LONGEST_VALUE)


class CardChoices(Shape):
    number: int = 0
    inputs: Json | None = None
    """The form as the person corrected it."""
    fingerprint: str | None = None
    """The fingerprint that a turn or a revision last gave for the card."""
    asked_again: Json | None = None


class Choices(Shape):
    picks: list[Pick] = []
    card: CardChoices = CardChoices()

    def of_card(self, card: Card) -> CardChoices:
        """Nothing that was chosen on one card carries over to the next."""
        if self.card.number != card.number:
            self.card = CardChoices(number=card.number)
        return self.card

    def pick(self, pick: Pick) -> None:
        others = [each for each in self.picks if (each.column_id, each.text) != (pick.column_id, pick.text)]
        self.picks = [*others, pick][-MOST_PICKS:]


def load_choices(thread_id: str, lock: str = "") -> Choices:
    row = fetch_one(f"SELECT sealed_choices FROM composer_thread WHERE id = %s {lock}", [thread_id])
    return unseal_shape(Choices, row[0]) if row and row[0] else Choices()


@contextmanager
def changing_choices(thread_id: str) -> Iterator[Choices]:
    with transaction.atomic(savepoint=False):
        choices = load_choices(thread_id, "FOR UPDATE")
        yield choices
        store = "UPDATE composer_thread SET sealed_choices = %s WHERE id = %s RETURNING 1"
        fetch_one(store, [seal_shape(choices), thread_id])
