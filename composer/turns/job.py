"""What goes through the queue."""

from chatrooms.core.schemas import Shape
from chatrooms.jobs.leases import Lease
from composer.schemas import TurnInput
from composer.threads.addresses import ThreadAddress
from composer.threads.checkpoints import unseal_shape


class TurnOrder(Shape):
    address: ThreadAddress
    lease: Lease
    said: TurnInput
    language: str


async def run_turn(sealed_order: str) -> None:
    # Imported here, so that a web process can queue this job without loading the model libraries.
    from composer.turns.running import carry_out

    await carry_out(unseal_shape(TurnOrder, sealed_order))
