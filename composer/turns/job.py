"""What goes through the queue."""

from composer.threads.checkpoints import unseal_shape
from composer.threads.turn_order import TurnOrder


async def run_turn(sealed_order: str) -> None:
    # Imported here, so that a web process can queue this job without loading the model libraries.
    from composer.turns.running import carry_out

    await carry_out(unseal_shape(TurnOrder, sealed_order))
