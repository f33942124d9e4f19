"""Real Chromium on the real server, and a signed-in client for pages that need no browser."""

import os
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.db import connections
from django.test import Client
from playwright.sync_api import expect, sync_playwright

WIDE = {"width": 1280, "height": 800}
NARROW = {"width": 390, "height": 780}
PATIENCE_MS = 20_000


def session_client(person):
    client = Client()
    client.force_login(person.user)
    return client


@pytest.fixture
def signed_in():
    """signed_in(cast.owner) is a Django test client with that person's session."""
    return session_client


def chromium_program():
    """None leaves the choice to Playwright."""
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


# Playwright keeps an event loop running in this thread, so it must not outlive the module that asked for it.
@pytest.fixture(scope="module")
def chromium():
    # The same engine without the browser's own window, which costs more to open than most pages do.
    program = shutil.which("chromium-headless-shell") or chromium_program()
    expect.set_options(timeout=PATIENCE_MS)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        if not program and not Path(playwright.chromium.executable_path).exists():
            pytest.skip("Chromium is not installed: put it on PATH, or run `playwright install chromium`")
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()
        connections.close_all()


class Console:
    """Collects errors. Chromium also logs every 4xx response; the product's deliberate refusals are left out."""

    def __init__(self, context):
        self.logged = []
        self.refused = set()
        context.on("console", self.note_message)
        context.on("weberror", lambda error: self.logged.append((str(error.error), None)))
        context.on("response", self.note_response)

    def note_message(self, message):
        if message.text.startswith("htmx:sendAbort"):
            # A page drops a request that a newer one outdates, and htmx logs that as two errors.
            self.logged.remove((message.text.replace("sendAbort", "afterRequest"), message.location["url"]))
        elif message.type == "error" and "ERR_UPLOAD_FILE_CHANGED" not in message.text:
            self.logged.append((message.text, message.location["url"]))

    def note_response(self, response):
        if "x-refusal" in response.headers:
            self.refused.add(response.url)

    def errors(self):
        return [
            (text, url)
            for text, url in self.logged
            if not (text.startswith("Failed to load resource") and url in self.refused)
        ]


@pytest.fixture
def visit(chromium, server):
    """visit(person, path) opens a page as that person (None: signed out). A console error fails the test."""
    opened = []

    def open_page(person, path, *, language="en", narrow=False, dark=False):
        context = chromium.new_context(
            base_url=server.url,
            locale="zh-TW" if language == "zh-hant" else "en-US",
            viewport=NARROW if narrow else WIDE,
            color_scheme="dark" if dark or os.environ.get("PAGE_LOOK") == "dark" else "light",
            reduced_motion="reduce",
        )
        context.set_default_timeout(PATIENCE_MS)
        opened.append((context, Console(context)))
        if person:
            session = session_client(person).cookies[settings.SESSION_COOKIE_NAME]
            context.add_cookies([{"name": session.key, "value": session.value, "url": server.url}])
        page = context.new_page()
        page.goto(path)
        return page

    yield open_page
    errors = [error for _, console in opened for error in console.errors()]
    for context, _ in opened:
        context.close()
    assert errors == []


def check_accessibility(page):
    """Fail on anything that axe rates serious or critical."""
    # Axe.run would send the script each time, and bring back every rule that passed.
    if not page.evaluate("Boolean(window.axe?.run)"):
        page.evaluate(Axe().axe_script)
    violations = page.evaluate("async () => (await axe.run({resultTypes: ['violations']})).violations")
    serious = [
        f"{violation['id']}: {node['html'][:200]} {node['failureSummary']}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert not serious, "\n".join(serious)


def screenshot(page, name):
    """Save the page, wide and narrow, in the folder that SCREENSHOTS names. Does nothing when it is not set."""
    if not (folder := os.environ.get("SCREENSHOTS")):
        return
    before = page.viewport_size
    for label, size in (("wide", WIDE), ("narrow", NARROW)):
        page.set_viewport_size(size)
        page.screenshot(path=Path(folder) / f"{name}-{label}.png")
    page.set_viewport_size(before)


def look(page, name):
    check_accessibility(page)
    screenshot(page, name)
