"""What a worker is told to do in a thread."""

from chatrooms.core.schemas import Shape
from chatrooms.jobs.leases import Lease
from composer.schemas import TurnInput
from composer.threads.addresses import ThreadAddress


class TurnOrder(Shape):
    address: ThreadAddress
    lease: Lease
    said: TurnInput
    language: str
