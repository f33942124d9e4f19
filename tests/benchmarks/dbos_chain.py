"""Prints the seconds that DBOS takes for some runs, at once, of a chain of trivial steps. Starting up is not timed."""

import sys
import time

from dbos import DBOS
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import URL

address, steps, runs = conninfo_to_dict(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
url = URL.create("postgresql", address.pop("user", None), database=address.pop("dbname"), query=address)
DBOS(
    config={
        "name": "chain",
        "system_database_url": url.render_as_string(),
        "run_admin_server": False,
        "enable_otlp": False,
        "log_level": "ERROR",
    }
)


@DBOS.step()
def trim(text):
    return text.strip()


@DBOS.workflow()
def chain(text, length):
    for _ in range(length):
        text = trim(text)
    return text


DBOS.launch()
chain("x", 100)
started = time.perf_counter()
for handle in [DBOS.start_workflow(chain, "x", steps) for _ in range(runs)]:
    assert handle.get_result() == "x"
print(time.perf_counter() - started)
DBOS.destroy()
