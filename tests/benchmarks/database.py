"""Measurements inside the PostgreSQL server that `up` runs."""

import re
import subprocess
import uuid

import psycopg
from psycopg.conninfo import make_conninfo

from config.local.binaries import binaries
from tests.support.program import EXAMPLES


def execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)


def new_database(url, name):
    execute(url, f"CREATE DATABASE {name}")
    return make_conninfo(url, dbname=name)


def pgbench(url, script, clients, seconds):
    options = ["-n", "-M", "prepared", "-c", str(clients), "-T", str(seconds), "-f", script]
    result = subprocess.run([binaries() / "pgbench", *options, url], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return float(re.search(r"tps = ([\d.]+)", result.stdout)[1])


class Floor:
    """The order as hand-written PL/pgSQL, with no access check, log or undo."""

    def __init__(self, url):
        self.url = new_database(url, f"floor_{uuid.uuid4().hex}")
        execute(self.url, (EXAMPLES / "place-order.floor.sql").read_text())

    def rate(self, clients, seconds):
        return pgbench(self.url, EXAMPLES / "place-order.floor.pgbench", clients, seconds)
