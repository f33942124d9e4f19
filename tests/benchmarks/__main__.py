"""`make bench`: the product as `up` starts it by default, beside the floor and whichever peers are installed."""

import argparse
import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from tests.benchmarks import (
    access,
    automation,
    bulk_writes,
    conversation,
    database,
    editing,
    endpoints,
    every_route,
    features,
    feed,
    headline,
    language,
    large_workflows,
    long_jobs,
    memory,
    plans,
    queries,
    scrolling,
    transfer,
    turns,
    viewers,
    wide,
    workflows,
    writing,
)
from tests.benchmarks.directus import Directus
from tests.benchmarks.product import Product
from tests.support.program import Up

_IN_ORDER = (
    *(memory.memory, headline.orders, headline.bulk, headline.imports),
    *(bulk_writes.bulk_routes, bulk_writes.link_keys),
    *(writing.function, writing.undo, writing.run_log, writing.trigger),
    *(workflows.workflows, workflows.workflow_commands, *large_workflows.BENCHMARKS),
    *(turns.time_to_card, turns.assistant, turns.large_room, turns.long_thread, turns.waiting_turns),
    *(language.loops, language.long_command),
    *(wide.rooms, wide.large_tables, wide.sockets, wide.neighbours, wide.start),
    *(access.access_rules, conversation.conversation, feed.feed, queries.queries),
    *(scrolling.scroll_long, scrolling.scroll_wide),
    *(automation.many_commands, automation.webhooks, automation.schedules, endpoints.incoming_webhooks),
    *(transfer.files, transfer.room_files, plans.plans, features.features, every_route.every_route),
    *(editing.keys_long, editing.keys_wide, editing.pasting),
    *(long_jobs.behind_long_jobs, long_jobs.during_previews, long_jobs.behind_dry_run, long_jobs.import_lock),
    *viewers.BENCHMARKS,
)
BENCHMARKS = {each.__name__: each for each in _IN_ORDER}
PEERS = ("floor", "by hand", "Directus", "DBOS", "LangGraph", "the composer")


class Bench:
    def __init__(self, cleanup, seconds):
        self.cleanup = cleanup
        self.seconds = seconds
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="composer-bench-")))

    @cached_property
    def up(self):
        return self.cleanup.enter_context(Up(self.folder, COMPOSER_ALLOWED_CALLBACK_HOSTS="127.0.0.1"))

    @property
    def database_url(self):
        return self.up.addresses["DATABASE_URL"]

    @cached_property
    def product(self):
        return Product(self.up)

    @cached_property
    def directus(self):
        if not Directus.installed:
            print("Directus is left out: DIRECTUS_DIR is not set.")
            return None
        self.directus_url = database.new_database(self.database_url, "directus")
        return self.cleanup.enter_context(Directus(self.directus_url, self.folder))

    @property
    def sides(self):
        return {"ours": self.product, **({"Directus": self.directus} if self.directus else {})}


def show(work, figures):
    parts = [
        f"{name} {value:,.{0 if value >= 100 else 1}f}"
        + (f" (ours is {figures['ours'] / value:.2f}x)" if name in PEERS else "")
        for name, value in figures.items()
    ]
    print(f"{work:<61} {'; '.join(parts)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    parser.add_argument("--seconds", type=int, default=2, help="how long each measurement of a rate lasts")
    options = parser.parse_args()
    chosen = [BENCHMARKS[name] for name in options.names or BENCHMARKS]
    with ExitStack() as cleanup:
        bench = Bench(cleanup, options.seconds)
        for benchmark in chosen:
            for work, figures in benchmark(bench):
                show(work, figures)


main()
