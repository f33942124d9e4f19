"""What every kind of card is given, and must do."""

from dataclasses import dataclass
from typing import Protocol

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import for_reader
from composer.schemas import Json, ShownCard
from composer.threads.choices import Pick
from composer.threads.items import Card


@dataclass(frozen=True)
class Offer:
    """A waiting card, with what its person has chosen."""

    access: RoomAccess
    card: Card
    picks: list[Pick]
    inputs: Json | None
    """Inputs that replace those that the model gave."""


class Action(Protocol):
    def __init__(self, offer: Offer) -> None: ...

    def show(self, shown: ShownCard) -> None:
        """Fills in the card, and last its fingerprint. If it raises a refusal, the card keeps what it has by then."""

    def apply(self, fingerprint: str | None, *, has_own_inputs: bool) -> Json:
        """Gives the result's fields. Raises `Changed`, or a refusal, and then writes nothing."""


def error_of(refusal: Refusal) -> Json:
    return {**refusal.extra, "error": refusal.code, "message": for_reader(refusal.message)}
