import gc
import tracemalloc
import uuid

from config.serving.routes import route_of


def test_a_remembered_route_takes_little_memory():
    first, *others = (f"/rooms/{uuid.uuid4()}/members" for _ in range(201))
    route_of(first)
    tracemalloc.start()
    try:
        assert all(route_of(path).match for path in others)
        gc.collect()
        held, _peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held / len(others) < 5_000
