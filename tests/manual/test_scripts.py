"""The scripts in the guides for integrators and operators, run as they are written."""

import ast
import asyncio
import json
import os
import shutil
import subprocess

import pytest

from tests.manual.pages import blocks
from tests.support.composer import restock, to_card
from tests.support.tables import Sheet, column, ok

needs_a_shell = pytest.mark.skipif(not all(map(shutil.which, ("bash", "curl", "jq"))), reason="needs bash, curl and jq")


def paste(script, server, person):
    variables = {"URL": server.url, "USERNAME": person.username, "PASSWORD": person.password, "ROOT": person.token}
    shell, environment = ["bash", "-e", "-o", "pipefail", "-c", script], {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(shell, env=environment, capture_output=True, text=True, check=True).stdout


@needs_a_shell
def test_the_first_calls_place_one_order_though_pasted_twice_and_an_agent_another(demo, server, capsys, monkeypatch):
    first_calls = blocks("integrators/api.md", "sh")[0]
    printed = paste(first_calls * 2, server, demo).splitlines()
    assert '"Total":"19.00"' in printed[0]
    assert printed[1:] == ["[[63]]", printed[0], "[[63]]"]

    monkeypatch.setenv("no_proxy", "*")
    (agent,) = blocks("integrators/agents.md", "python")
    names = {"url": server.url, "room": demo.cast.room.id, "key": demo.api_key(scopes=["run", "read"]).token}
    asyncio.run(eval(compile(agent, "agents.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names))
    assert "'Total': '19.00'" in capsys.readouterr().out
    assert paste(first_calls, server, demo).splitlines()[1] == "[[61]]"


@needs_a_shell
def test_the_assistants_session_saves_and_runs_a_command(cast, model, server, worker):
    model.script(to_card(restock(), {"sku": "A1", "qty": 1}))
    printed = paste(blocks("integrators/assistant.md", "sh")[0], server, cast.owner)
    assert '"status": "awaiting_approval"' in printed
    assert printed.splitlines()[-1] == '{"SKU":"A1","Stock":15}'


@needs_a_shell
def test_the_operator_lists_and_resets_conversations(cast, server):
    listing, reset = blocks("operators/setup.md", "sh")[-1].splitlines()
    assert "items" in json.loads(paste(listing, server, cast.root))
    assert json.loads(paste(reset, server, cast.root)) == {"deleted": 0}


def test_the_feeds_follower_keeps_a_copy(cast, server):
    names = {"ROOM": cast.url}
    exec(blocks("integrators/change-feed.md", "python")[0], names)
    products, copy = Sheet(cast, "Products", [column("Stock", "integer")]), {}
    cursor = ok(cast.owner.get(f"{cast.url}/changes", {"cursor": "now"}))["cursor"]
    kept, deleted = products.add({"Stock": 1}, {"Stock": 2})
    products.patch(kept, {"Stock": 3})
    products.delete(deleted)
    with cast.owner.http(server) as http:
        cursor = names["follow"](http, copy, cursor)
        assert copy == {(products.id, kept): {"Stock": 3}}
        products.add_column("Note")
        assert names["follow"](http, copy, cursor) is None
