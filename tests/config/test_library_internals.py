"""What we rely on in libraries beyond their manuals. Each test fails if an upgrade moves it."""

import inspect
import logging
import subprocess
import sys

import pytest

# Read in another process, because importing daphne's server installs a reactor.
SOURCE = "import inspect, pkgutil, sys; print(inspect.getsource(pkgutil.resolve_name(sys.argv[1])))"


@pytest.mark.parametrize(
    ("name", "uses"),
    [
        ("daphne.server:Server", ["self.http_factory = HTTPFactory(self)", '[protocol]["application_instance"] =']),
        ("twisted.internet.abstract:FileDescriptor", ["self.producerPaused = True", "self.connected = 0"]),
        ("autobahn.websocket.protocol:WebSocketProtocol", ["def sendCloseFrame(", "self.closeHandshakeTimeout"]),
    ],
)
def test_what_the_server_overrides_is_still_there(name, uses):
    source = subprocess.run([sys.executable, "-c", SOURCE, name], capture_output=True, text=True, check=True).stdout
    assert [use for use in uses if use not in source] == []


def test_logging_skips_the_search_for_its_caller(caplog):
    assert "_srcfile" in inspect.getsource(logging.Logger)
    logging.getLogger("config").warning("A line")
    assert caplog.records[-1].lineno == 0
