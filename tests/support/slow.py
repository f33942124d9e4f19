"""Answers that come late, in a browser."""

from contextlib import contextmanager

from tests.support.program import wait_for

NEXT_FRAME = "new Promise(requestAnimationFrame)"


@contextmanager
def held_back(page, pattern, action):
    """`action` makes a request, which reaches the server only when the block has ended. The page may drop it."""
    routes, ended = [], []
    for event in ("requestfinished", "requestfailed"):
        page.on(event, lambda request: ended.append(request))
    page.route(pattern, lambda route: routes.append(route), times=1)
    action()
    # Playwright delivers its events only during a call.
    wait_for(lambda: page.evaluate(NEXT_FRAME) and routes)
    yield
    routes[0].continue_()
    wait_for(lambda: page.evaluate(NEXT_FRAME) and routes[0].request in ended)
    page.evaluate(NEXT_FRAME)
