import asyncio
from itertools import groupby

from chatrooms.jobs.loops import wait_for_a_turn


def test_other_work_gets_in_between_any_two_jobs_that_compute():
    order = []

    async def compute():
        await wait_for_a_turn()
        order.append("job")

    async def main():
        jobs = asyncio.gather(*(compute() for _ in range(20)))
        while not jobs.done():
            order.append("other")
            await asyncio.sleep(0)

    asyncio.run(main())
    assert [len(list(stretch)) for kind, stretch in groupby(order) if kind == "job"] == [1] * 20
