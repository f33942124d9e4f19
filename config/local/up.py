"""`command-composer up`: everything on one machine, kept running."""

import argparse
import http.client
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing

from config.environment import data_directory
from config.local import LocalError
from config.local.installation import Installation, open_installation
from config.local.process import Process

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
    installation.start(worker)
    installation.start(web)
    web.wait_until(lambda: _healthy(port) or not worker.running)
    worker.wait_until(lambda: _healthy(port))
    print(f"Command Composer is ready at http://127.0.0.1:{port}/ (logs: {installation.log('web').parent})", flush=True)
    while True:
        time.sleep(0.5)
        for process in installation.processes:
            process.rotate_log()
            if not process.running:
                print(f"{process.name} stopped; starting it again.", flush=True)
                try:
                    installation.start(process)
                except LocalError as error:
                    print(error, flush=True)


def _healthy(port: int) -> bool:
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
