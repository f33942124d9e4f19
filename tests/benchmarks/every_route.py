"""Every GET route, page and admin page of the URL map, in a world and in one ten times larger.

It runs in a process of its own, with its own services, because it calls the views there to count their queries.
"""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

from tests.benchmarks.timing import median_seconds
from tests.support.program import PROJECT, clean_environment

SMALL = 20
SHOWN = 12


def every_route(bench):
    command = [sys.executable, "-m", __name__]
    printed = subprocess.check_output(command, cwd=PROJECT, env=clean_environment(), text=True)
    small, large = json.loads(printed.splitlines()[-1])
    slowest = sorted(large, key=lambda route: -large[route]["ms"])
    growing = sorted(large, key=lambda route: small[route]["ms"] / large[route]["ms"])
    more_queries = [route for route in large if large[route]["queries"] > small[route]["queries"]]
    yield f"the median of {len(large)} routes, ms", {"large": large[slowest[len(large) // 2]]["ms"]}
    for route in dict.fromkeys([*slowest[:SHOWN], *growing[:SHOWN], *more_queries]):
        sizes = {"small": small[route], "large": large[route]}
        yield route, {f"{size} {unit}": sizes[size][unit] for unit in large[route] for size in sizes}


def measure():
    from django.db import connection

    from tests.isolation.growth import count_queries, grow, readers
    from tests.isolation.world import open_world

    with open_world() as world:
        reads = readers(world)
        for more in (SMALL, 9 * SMALL):
            grow(world, more)
            connection.cursor().execute("ANALYZE")
            yield {
                route: {"ms": median_seconds(read, 3) * 1000, "queries": count_queries(read), "KB": len(read()) / 1000}
                for route, read in reads.items()
            }


if __name__ == "__main__":
    import django
    from django.conf import settings

    from tests.support.services import Worker, database_and_valkey

    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    settings.ALLOWED_HOSTS.append("testserver")
    with database_and_valkey(), ExitStack() as cleanup:
        cleanup.callback(Worker().ensure_running().kill)
        print(json.dumps(list(measure())))
