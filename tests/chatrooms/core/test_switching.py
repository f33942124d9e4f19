import asyncio
import sys
from threading import Event

from chatrooms.core.storage.database import in_database
from tests.support.program import wait_for


def test_threads_are_switched_often_until_the_last_long_call_ends():
    usual, may_end = sys.getswitchinterval(), Event()

    async def run():
        longer = asyncio.ensure_future(in_database(may_end.wait, 30))
        await asyncio.sleep(0)
        await in_database(wait_for, lambda: sys.getswitchinterval() < usual)
        meanwhile = sys.getswitchinterval()
        may_end.set()
        await longer
        return meanwhile, sys.getswitchinterval()

    meanwhile, afterwards = asyncio.run(run())
    assert meanwhile < usual == afterwards
