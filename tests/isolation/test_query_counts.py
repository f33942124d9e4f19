from tests.isolation.growth import count_queries, grow, readers
from tests.isolation.world import open_world

# These write out the whole room, and take two queries for each table.
READ_EVERYTHING = {"GET ROOM/export", "GET PAGES/file/download"}
# This undoes a plan and rolls that back, so it checks each trigger of the plan's table with its author's rights.
REHEARSE = {"GET PAGES/history/{plan_id}/undo"}


def test_no_route_makes_more_queries_in_a_larger_world(worker):
    with open_world() as world:
        reads, counts = readers(world), []
        for more in (2, 2):
            grow(world, more)
            # The first read fills caches.
            counts.append({route: min(count_queries(read), count_queries(read)) for route, read in reads.items()})
    small, large = counts
    assert len(reads) > 150 and sum(small.values()) > 500
    grown = {route: (small[route], large[route]) for route in reads if large[route] > small[route]}
    assert grown.keys() == READ_EVERYTHING | REHEARSE, grown
