"""What goes through the queue."""

from chatrooms.core.shapes import Shape
from chatrooms.jobs.leases import Lease
from composer.addresses import ThreadAddress
from composer.checkpoints import unseal_shape
from composer.shapes import TurnInput


class TurnOrder(Shape):
    address: ThreadAddress
    lease: Lease
    said: TurnInput
    language: str


async def run_turn(sealed_order: str) -> None:
    # Imported here, so that a web process can queue this job without loading the model libraries.
    from composer.turns.running import carry_out

    await carry_out(unseal_shape(TurnOrder, sealed_order))
