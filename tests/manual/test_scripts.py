"""The examples in the guides for integrators and operators, run as they are written.

Those that need a client library or servers of their own are run by the tests of their subject, which import `pages`.
"""

import ast
import asyncio
import json

from django.core.management import call_command, get_commands, load_command_class

from composer.llm import catalog
from composer.llm.models import JobPin
from config.environment import mail_settings
from config.local.up import _parser as up_parser
from tests.manual.pages import PAGES, blocks, needs_a_shell, paste, program_calls
from tests.manual.test_tutorial import SALE, SALES_BY_MONTH
from tests.support.model import call
from tests.support.tables import Sheet, column, ok


def signing_in(person, server):
    return {"URL": server.url, "USERNAME": person.username, "PASSWORD": person.password}


@needs_a_shell
def test_an_integrator_follows_the_guide_in_the_demo(demo, server, worker, model, capsys, monkeypatch):
    sign_in, first_calls = blocks("integrators/api.md", "sh")
    room = f"/private/module/custom_tables/chatroom/{demo.cast.room.id}"
    # Checking a password is slow on purpose, so the script signs in once.
    (state,) = paste(sign_in, "echo TOKEN=$TOKEN ROOM_ID=$ROOM_ID ROOM=$ROOM", **signing_in(demo, server))
    shell = f"{sign_in.splitlines()[0]}\n{state}\n"

    def follow(page):
        return paste(shell, *blocks(f"integrators/{page}.md", "sh"), URL=server.url)

    printed = paste(shell, first_calls, first_calls, URL=server.url)
    assert '"Total":"19.00"' in printed[0]
    assert printed[1:] == ["[[63]]", printed[0], "[[63]]"]

    monkeypatch.setenv("no_proxy", "*")
    (agent,) = blocks("integrators/agents.md", "python")
    names = {"url": server.url, "room": demo.cast.room.id, "key": demo.api_key(scopes=["run", "read"]).token}
    asyncio.run(eval(compile(agent, "agents.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names))
    assert "'Total': '19.00'" in capsys.readouterr().out

    status, form = follow("publishing")
    assert status == "succeeded"
    assert "Order tea" in demo.cast.anonymous.get(form.removeprefix(server.url)).text

    model.script(
        call("ask", {"query": SALES_BY_MONTH, "title": "Sales by month"}),
        call("run_command", {"command": "Place an order", "inputs": SALE}),
    )
    answer, card, status = follow("assistant")
    assert len(json.loads(answer)["rows"]) >= 12
    assert ("Station hotel" in card, status) == (True, "applied")
    assert paste(shell, first_calls, URL=server.url)[1] == f"[[{65 - 2 - 2 - 1 - 9}]]"

    assert follow("messages") == ["[]", "@warehouse The courier comes at three today."]
    (invitation,) = follow("people")
    assert json.loads(invitation)["url"].startswith(f"{server.url}/join")
    (client,) = map(json.loads, follow("oauth"))
    assert (bool(client["client_id"]), client["redirect_uris"]) == (True, ["http://127.0.0.1/back"])

    shown, real = json.loads(blocks("operators/storage.md", "json")[0]), ok(demo.get(f"{room}/storage"))
    assert (shown.keys(), shown["expiring"][0].keys()) == (real.keys(), real["expiring"][0].keys())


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


@needs_a_shell
def test_an_operator_resets_conversations_and_sets_a_quota(cast, server):
    scripts = *blocks("operators/setup.md", "sh")[1:], blocks("operators/models.md", "sh")[-1]
    printed = paste(*scripts, COMPANY_ID=cast.company.id, **signing_in(cast.root, server))
    conversations, deleted, quota, usage = map(json.loads, printed)
    assert (type(conversations), deleted, quota, type(usage)) == (list, 0, 5_000_000, list)


def test_each_way_to_add_a_model_pins_it(cast, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
    try:
        for arguments in program_calls("operators/models.md"):
            call_command(*arguments)
            assert {catalog.pinned_model(job).name for job in catalog.JOBS} == {arguments[1]}
        assert catalog.pinned_model(catalog.COMPOSER_JOB).context_tokens == 32_768
    finally:
        pinned = {arguments[1] for arguments in program_calls("operators/models.md")}
        JobPin.objects.filter(model__name__in=pinned).delete()
        for name in pinned:
            catalog.delete_model(name)


@needs_a_shell
def test_the_mail_settings_give_starttls():
    (url,) = paste(blocks("operators/email.md", "sh")[0], "echo $EMAIL_URL")
    found = mail_settings(url)
    assert (found["EMAIL_HOST_USER"], found["EMAIL_USE_TLS"], found["EMAIL_PORT"]) == (
        "composer@example.com",
        True,
        587,
    )


def test_the_program_takes_every_command_and_option_that_the_manual_shows():
    calls = [arguments for page in PAGES for arguments in program_calls(page)]
    assert len(calls) > 15
    for name, *options in calls:
        if name == "up":
            parser = up_parser()
        else:
            parser = load_command_class(get_commands()[name], name).create_parser("command-composer", name)
            parser.add_argument("--data-dir")
        assert parser.parse_known_args(options)[1] == [], name
