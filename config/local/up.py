"""`command-composer up`: everything on one machine, kept running."""

import argparse
import http.client
import json
import signal
import socket
import subprocess
import sys
from contextlib import closing

from config.environment import data_directory
from config.local import LocalError
from config.local.binaries import installed_at
from config.local.installation import Installation, open_installation
from config.local.postgres import Postgres
from config.local.process import Process
from config.local.supervisor import Supervisor, say

PROGRAM = [sys.executable, sys.argv[0]]


def up(arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)
    if options.model_url and not options.model:
        raise LocalError("--model-url needs --model PROVIDER:NAME.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    with open_installation(data_directory()) as installation:
        try:
            _check_port(options.port)
            installation.start_services()
            _prepare(options)
            _serve(installation, options.port)
        except KeyboardInterrupt:
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_IGN)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "command-composer up", description="Migrate, then run the web server and a worker."
    )
    parser.add_argument("--demo", action="store_true", help="add a small shop to try things on")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--data-dir", metavar="DIR", help=f"default: {data_directory()}")
    parser.add_argument("--model", metavar="PROVIDER:NAME", help="add this model and pin it for both jobs")
    parser.add_argument("--model-url", metavar="URL", help="the base URL of a Chat Completions server")
    return parser


def _check_port(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError):
        raise LocalError(f"Port {port} is taken or not allowed; choose another with --port.") from None


def _prepare(options: argparse.Namespace) -> None:
    # In a child, so that this process never loads Django and stays small.
    command = [*PROGRAM, "prepare"]
    command += ["--demo"] if options.demo else []
    command += ["--model", options.model] if options.model else []
    command += ["--model-url", options.model_url] if options.model_url else []
    if status := subprocess.run(command).returncode:
        sys.exit(status)


def _serve(installation: Installation, port: int) -> None:
    worker = Process("The worker", [*PROGRAM, "worker"], installation.log("worker"))
    web = Process("The web server", [*PROGRAM, "web", "--port", str(port)], installation.log("web"))
    prepared_for = installed_at()

    def start(process: Process) -> None:
        nonlocal prepared_for
        installation.start(process)
        if process is web:
            _wait_for_port(web, port)
        # The cache was cleared meanwhile, and PostgreSQL may now sort text in another way.
        elif isinstance(process, Postgres) and prepared_for != installed_at():
            prepared_for = installed_at()
            subprocess.run([*PROGRAM, "prepare"])

    start(worker)
    start(web)
    web.wait_until(lambda: _is_serving(port) or not worker.running)
    worker.wait_until(lambda: _is_serving(port))
    say(f"Command Composer is ready at http://127.0.0.1:{port}/ (logs: {installation.log('web').parent})")
    Supervisor(installation, start).run()


def _wait_for_port(web: Process, port: int) -> None:
    """Another program may have taken it since it was checked, and its answers must not pass for ours."""
    try:
        web.wait_until(lambda: web.listens_on(port))
    except LocalError:
        _check_port(port)
        raise


def _is_serving(port: int) -> bool:
    """A disk that is nearly full fails the health check, but people can still read."""
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            connection.request("GET", "/healthz")
            health = json.load(connection.getresponse())
    except (OSError, ValueError, http.client.HTTPException):
        return False
    return all(health.get(part) for part in ("database", "redis", "worker"))
