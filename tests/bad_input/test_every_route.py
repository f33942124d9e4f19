"""Careless input, in each place where the URL map takes any, is never a fault of ours.

A seeded sample is sent. `BAD_INPUT_SHARE=1 pytest tests/bad_input --timeout 0` sends all of it.
"""

import os
import random
import re
import time
import traceback
from urllib.parse import quote

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from chatrooms.core import json
from chatrooms.tables.writes.models import Delivery
from tests.bad_input.careless import FILE_CONTENTS, FILE_NAMES, RAW_JSON, TEXTS, Forms
from tests.isolation.world import World, routes
from tests.support.browser import session_client
from tests.support.loopback import Receiver
from tests.support.services import PROJECT
from tests.support.tables import ok

SHARE = float(os.environ.get("BAD_INPUT_SHARE", "0.03"))
HEADERS = ["Idempotency-Key", "If-Match", "Last-Event-ID", "Accept", "Accept-Language", "X-Request-ID", "Origin"]
HEADERS += ["Referer", "HX-Current-URL", "HX-Target", "Mcp-Protocol-Version", "Content-Type", "Authorization"]
# These would take away what the others need, or are the operator's and would contact a model.
LEFT_OUT = re.compile(r"^DELETE|/(delete|remove|revoke|sign-out|password|setup|root)\b|\b(users|people)/\{user_id")
# Pages read their parameters by hand, and scripts add some that no form shows.
_READ = re.compile(r"""(?:GET|POST|data|query|form)(?:\.get(?:list)?\(|\[)"([\w-]+)\"""")


class Trial:
    def __init__(self, world):
        self.world, self.owner, self.browser = world, world.cast.owner, session_client(world.cast.owner)
        self.random, self.faults, self.sent = random.Random(1), {}, 0
        self.routes = [route for route in routes() if not LEFT_OUT.search(route.short)]

    def some(self, values):
        return [value for value in values if self.random.random() < SHARE]

    def send(self, place, request, *arguments, **options):
        self.sent += 1
        started = time.monotonic()
        try:
            response = request(*arguments, **options)
            assert response.status_code < 500, response.content[:200]
            assert time.monotonic() - started < 20, "it took too long"
        except Exception as error:
            ours = [each for each in traceback.extract_tb(error.__traceback__) if str(PROJECT) in each.filename]
            cause = f"{type(error).__name__} at {ours[-1].filename}:{ours[-1].lineno}"
            self.faults.setdefault(cause, f"{error!s:.150} <- {place!r:.200}")


@pytest.fixture(scope="module")
def world(_worker):
    if not _worker.running:
        _worker.start()
    world = World()
    with Receiver() as receiver:
        # A mangled form might choose this tool for a trigger.
        world.bodies["ApiToolSpec"]["url"] = receiver.url
        ok(world.cast.owner.put(f"{world.cast.url}/api-tools/{world.ids['tool_id']}", world.bodies["ApiToolSpec"]))
        yield world
        world.cast.owner.delete(f"/private/chatrooms/{world.cast.room.id}")
        Delivery.objects.filter(room_id=world.cast.room.id).delete()


@pytest.fixture
def trial(world):
    trial = Trial(world)
    yield trial
    assert trial.sent
    assert not trial.faults, "\n".join(f"{cause}\n    {example}" for cause, example in trial.faults.items())


def operation_of(route):
    return getattr(getattr(route.view, route.method.lower(), None), "operation", None)


def with_a_hole(value):
    """The value once for each part of it, with that part replaced by a marker."""
    yield "HOLE"
    if isinstance(value, dict):
        yield from ({**value, key: holed} for key, part in value.items() for holed in with_a_hole(part))
    elif isinstance(value, list) and value:
        yield from ([holed, *value[1:]] for holed in with_a_hole(value[0]))


def test_bodies(trial, world):
    for route in trial.routes:
        if (operation := operation_of(route)) and route.method != "GET" and not operation.form:
            body = world.body(route) or {}
            fields = getattr(operation.body, "model_fields", {})
            optional = [{**body, field.alias or name: "HOLE"} for name, field in fields.items()]
            for holed in [*with_a_hole(body), *optional]:
                for raw in trial.some(RAW_JSON):
                    sent = json.dumps(holed).replace(b'"HOLE"', raw)
                    trial.send(
                        (route.short, raw[:20], holed), trial.owner.request, route.method, world.path(route), sent
                    )


def test_paths_and_queries(trial, world):
    pages = "".join(path.read_text() for path in PROJECT.glob("c[ho]*/**/*.py") if "pages" in str(path))
    page_parameters = sorted(set(_READ.findall(pages)))
    for route in trial.routes:
        operation, path = operation_of(route), world.path(route)
        client = trial.owner if operation else trial.browser
        if route.method != "GET":
            continue
        for name in sorted(route.parameters - {"chatroom_id"}):
            for text in trial.some(TEXTS):
                trial.send((route.short, name, text), client.get, world.path(route, **{name: quote(text, safe="")}))
        fields = getattr(operation and operation.query, "model_fields", {})
        names = [field.alias or name for name, field in fields.items()]
        for together in [[name] for name in names] if operation else [page_parameters]:
            for text in trial.some(TEXTS):
                query = "&".join(f"{name}={quote(text)}" for name in together)
                trial.send((route.short, together[:1], text), client.get, f"{path}{'&' if '?' in path else '?'}{query}")


def test_headers(trial, world):
    for route in trial.routes:
        path = world.path(route)
        for text in trial.some(text for text in TEXTS if text.isprintable()):
            # As a server hands them over. The last two would end a request before the others are read.
            for names in (HEADERS[:-2], [trial.random.choice(HEADERS)]):
                headers = dict.fromkeys(names, text.encode().decode("latin-1")) | {"HX-Request": "true"}
                place = (route.short, names[-1], text)
                if operation_of(route):
                    trial.send(place, trial.owner.request, route.method, path, world.body(route), headers)
                else:
                    trial.send(place, trial.browser.generic, route.method, path, headers=headers)


def test_forms(trial, world):
    seen = set()
    for route in trial.routes:
        if route.view or route.method != "GET":
            continue
        page = trial.browser.get(path := world.path(route))
        for method, address, fields in Forms("" if page.streaming else page.text, path).found:
            if LEFT_OUT.search(address) or str(world.cast.owner.id) in address or (address, *fields) in seen:
                continue
            seen.add((address, *fields))
            for name in sorted(fields.keys() - {"csrfmiddlewaretoken"}):
                for text in trial.some(TEXTS):
                    place = (route.short, address[-30:], name, text)
                    trial.send(place, getattr(trial.browser, method), address, {**fields, name: text})
    assert len(seen) > 20


def test_files(trial, world):
    files = [*((name, b"A\n1\n") for name in FILE_NAMES), *(("a.csv", content) for content in FILE_CONTENTS)]
    for route in trial.routes:
        operation = operation_of(route)
        if route.method == "POST" and (operation.form if operation else re.search("import|/file", route.pattern)):
            post = trial.owner.upload if operation else trial.browser.post
            for name, content in files:
                file = SimpleUploadedFile("file", content)
                file._name = name
                trial.send((route.short, name, content), post, world.path(route), {"file": file})
            for name in getattr(operation and operation.form, "model_fields", ()):
                for text in trial.some(TEXTS):
                    fields = {"file": SimpleUploadedFile("a.csv", b"A\n1\n"), name: text}
                    trial.send((route.short, name, text), post, world.path(route), fields)


@pytest.mark.parametrize("name", ["first_row", "last_row"])
def test_a_row_number_past_any_file_is_refused(cast, name):
    fields = {"file": SimpleUploadedFile("a.csv", b"A\n1\n"), name: "9" * 19}
    assert name in ok(cast.owner.upload(f"{cast.url}/tables/import", fields), 422)["detail"]["message"]


def test_a_page_address_that_cannot_be_read_is_ignored(cast):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://["}
    assert session_client(cast.owner).get(f"/rooms/{cast.room.id}/sidebar", headers=headers).status_code == 200
