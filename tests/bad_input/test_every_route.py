"""Careless input, in each place where the URL map takes any, is never a fault of ours.

A seeded sample is sent. `BAD_INPUT_SHARE=1 pytest tests/bad_input --timeout 0` sends all of it.
"""

import inspect
import random
import re
import time
import traceback
from collections import Counter
from urllib.parse import quote

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from chatrooms.core import json
from tests.bad_input.careless import FILE_CONTENTS, FILE_NAMES, RAW_JSON, SHARE, TEXTS, with_a_hole
from tests.isolation.routes import admin_routes, routes
from tests.isolation.world import SECRET, open_world
from tests.support.browser import session_client
from tests.support.forms import Page
from tests.support.program import PROJECT
from tests.support.tables import ok

HEADERS = ["Idempotency-Key", "If-Match", "Last-Event-ID", "Accept", "Accept-Language", "X-Request-ID", "Origin"]
HEADERS += ["Referer", "HX-Current-URL", "HX-Target", "Mcp-Protocol-Version", "Content-Type", "Authorization"]
# These would take away what the others need.
_DESTRUCTIVE = r"^DELETE|/(delete|remove|revoke|sign-out|logout|password|rotate)|\b(users|people)/[{\da-f]|/django_rq/"
# These are the operator's choice of a model or a provider, which could then be asked somewhere other than on loopback.
_CHOOSES_A_SERVER = r"/(setup|root|catalogmodel|jobpin|provider)\b"
LEFT_OUT = re.compile(f"{_DESTRUCTIVE}|{_CHOOSES_A_SERVER}")
# Pages read their parameters by hand, and scripts add some that no form shows.
_READ = re.compile(r"""(?:GET|POST|data|query|form)(?:\.get(?:list)?\(|\[)"([\w-]+)\"""")


def identity_of(form, name):
    """Several buttons send the same field, and the forms of two columns differ in only a few."""
    address = form.address if name == "default" else re.sub(r"col_\w+$", "", form.address)
    return address, "preview" in form.fields, name, any(form.fields[name])


class Trial:
    def __init__(self, world):
        self.world, self.owner, self.browser = world, world.cast.owner, session_client(world.cast.owner)
        self.random, self.faults, self.statuses = random.Random(1), {}, Counter()
        self.routes = [route for route in routes() if not LEFT_OUT.search(route.short)]
        self.pages = [route for route in self.routes if route.operation is None]

    def some(self, values):
        return [value for value in values if self.random.random() < SHARE]

    def send(self, place, request, *arguments, **options):
        """Whether it was accepted."""
        started = time.monotonic()
        try:
            response = request(*arguments, **options)
            self.statuses[response.status_code] += 1
            assert response.status_code < 500, response.content[:200]
            assert time.monotonic() - started < 20, "it took too long"
        except Exception as error:
            ours = [each for each in traceback.extract_tb(error.__traceback__) if str(PROJECT) in each.filename]
            cause = f"{type(error).__name__} at {ours[-1].filename}:{ours[-1].lineno}"
            self.faults.setdefault(cause, {}).setdefault(str(place[:-1]), f"{error!a:.150} <- {place[-1]!a:.40}")
            return False
        return response.status_code < 400

    def fill_in(self, browser, pages):
        """Spoils each field of each form in turn."""
        forms, tried = self.world.forms(browser, pages), set()
        for shown_at, form in forms:
            if LEFT_OUT.search(form.address):
                continue
            for name in sorted(form.fields.keys() - {"csrfmiddlewaretoken"}):
                if (field := identity_of(form, name)) in tried:
                    continue
                tried.add(field)
                for text in self.some(TEXTS):
                    spoiled = {**form.fields, name: [text, *form.fields[name][1:]]}
                    accepted = self.send(
                        (form.address, name, text), getattr(browser, form.method), form.address, spoiled
                    )
                    if accepted and form.fields.keys() & {"key", "opened", "fingerprint"}:
                        # These are good for one use.
                        again = Page(browser.get(shown_at).text, shown_at).forms
                        form = next((each for each in again if each.fields.keys() == form.fields.keys()), form)
        return forms

    def report(self):
        for cause, examples in self.faults.items():
            yield f"{cause}, in {len(examples)} places"
            yield from (f"    {place:.200} {example}" for place, example in list(examples.items())[:4])


@pytest.fixture
def world(worker):
    """One for each test, since what is accepted leaves it in a poor state."""
    with open_world() as world:
        yield world


@pytest.fixture
def trial(world):
    trial = Trial(world)
    yield trial
    # A request that is turned away for its rate has tested nothing.
    assert trial.statuses[429] < trial.statuses.total() / 10
    if trial.faults:
        pytest.fail("\n".join(trial.report()), pytrace=False)


def names_in(shape):
    return [field.alias or name for name, field in getattr(shape, "model_fields", {}).items()]


def names_read_by(page):
    return sorted(set(_READ.findall(inspect.getsource(inspect.getmodule(page.entry.callback)))))


def test_bodies(trial, world):
    for route in trial.routes:
        if route.operation and route.method != "GET" and not route.operation.form:
            body = world.body(route) or {}
            optional = [{**body, name: "HOLE"} for name in names_in(route.operation.body) if name not in body]
            for holed in [*with_a_hole(body), *optional]:
                for raw in trial.some(RAW_JSON):
                    sent = json.dumps(holed).replace(b'"HOLE"', raw)
                    trial.send((route.short, holed, raw), trial.owner.request, route.method, world.path(route), sent)


def test_paths(trial, world):
    for route in trial.routes:
        client = trial.owner if route.operation else trial.browser
        # The URL map turns away whatever is not a UUID before any of our code runs.
        for name in sorted(name for name in route.parameters if f"<uuid:{name}>" not in route.pattern):
            for text in trial.some(TEXTS):
                path = world.path(route, **{name: quote(text, safe="")})
                trial.send((route.short, name, text), getattr(client, route.method.lower()), path)


def test_queries(trial, world):
    for route in trial.routes:
        client, path = trial.owner if route.operation else trial.browser, world.path(route)
        names = names_in(route.operation.query) if route.operation else names_read_by(route)
        if route.method == "GET" and trial.browser.get(path).status_code != 405:
            for name in names:
                for text in trial.some(TEXTS):
                    query = f"{'&' if '?' in path else '?'}{name}={quote(text)}"
                    trial.send((route.short, name, text), client.get, path + query)


def test_headers(trial, world):
    for route in trial.routes:
        path = world.path(route)
        for text in trial.some(text for text in TEXTS if text.isprintable()):
            # As a server hands them over. The last two would end a request before the others are read.
            for names in (HEADERS[:-2], [trial.random.choice(HEADERS)]):
                headers = dict.fromkeys(names, text.encode().decode("latin-1")) | {"HX-Request": "true"}
                place = (route.short, names[-1], text)
                if route.operation:
                    trial.send(place, trial.owner.request, route.method, path, world.body(route), headers)
                else:
                    trial.send(place, trial.browser.generic, route.method, path, headers=headers)


def test_forms(trial, world):
    # Without its approval rule, what the forms accept is really written.
    ok(trial.owner.delete(f"{world.room.table_url(SECRET)}/approval"), 204)
    assert len(trial.fill_in(trial.browser, trial.pages)) > 50


def test_fields_that_no_form_shows(trial, world):
    for page in trial.pages:
        if page.method == "POST" and trial.browser.post(path := world.path(page)).status_code != 405:
            for name in names_read_by(page):
                for text in trial.some(TEXTS):
                    trial.send((page.short, name, text), trial.browser.post, path, {name: text})


def test_the_admin(trial, world):
    browser = session_client(world.cast.root)
    pages = [page for page in admin_routes() if not LEFT_OUT.search(page.short)]
    assert len(trial.fill_in(browser, pages)) > 10
    for page in pages:
        for name in page.parameters - {"app_label"} if page.method == "GET" else ():
            for text in trial.some(TEXTS):
                path = world.path(page, **{name: "HOLE"}).replace("HOLE", quote(text, safe=""))
                trial.send((page.short, name, text), browser.get, path)


def test_files(trial, world):
    files = [*((name, b"A\n1\n") for name in FILE_NAMES), *(("a.csv", content) for content in FILE_CONTENTS)]
    for route in trial.routes:
        operation = route.operation
        if route.method == "POST" and (operation.form if operation else re.search("import|/file", route.pattern)):
            post = trial.owner.upload if operation else trial.browser.post
            for name, content in files:
                file = SimpleUploadedFile("file", content)
                file._name = name
                trial.send((route.short, name[:20], content), post, world.path(route), {"file": file})
            for name in names_in(operation and operation.form):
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


@pytest.mark.parametrize(
    "query", ["core/user/?role__exact=%00", "composer/turn/?started_at__lt=0001-01-01T00:00%2B23:59"]
)
def test_an_admin_filter_that_postgresql_refuses_is_dropped(cast, query):
    assert session_client(cast.root).get(f"/admin/{query}").url.endswith("/?e=1")


def test_a_nul_in_a_path_is_refused(cast):
    assert "NUL" in ok(cast.owner.post(f"/private/agent_tools/{cast.room.id}/%00"), 422)["detail"]["message"]
