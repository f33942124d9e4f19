import asyncio
from itertools import groupby

from chatrooms.core.fairness import wait_for_a_turn


def test_other_work_gets_in_between_any_two_jobs_that_compute():
    order = []

    async def compute(owner):
        await wait_for_a_turn(owner)
        order.append("job")

    async def main():
        jobs = asyncio.gather(*(compute(n % 3) for n in range(20)))
        while not jobs.done():
            order.append("other")
            await asyncio.sleep(0)

    asyncio.run(main())
    assert [len(list(stretch)) for kind, stretch in groupby(order) if kind == "job"] == [1] * 20


def test_an_owners_turn_does_not_wait_for_all_the_jobs_of_another():
    order = []

    async def compute(owner):
        await wait_for_a_turn(owner)
        order.append(owner)

    async def main():
        await asyncio.gather(*map(compute, ["busy"] * 20 + ["other"]))

    asyncio.run(main())
    assert order.index("other") == 1
