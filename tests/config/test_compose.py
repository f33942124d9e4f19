"""What can be tried of the Compose files without Docker."""

import re
import socketserver
import ssl
import struct
import threading
from ipaddress import IPv4Address

import httpx
import yaml

from config.local.binaries import PACKAGES
from config.local.process import Process
from tests.support.loopback import LoopbackServer
from tests.support.nginx import DEPLOY, nginx_command
from tests.support.program import PROJECT, free_port, listening, wait_for


class Container(LoopbackServer):
    def answer(self, request, exchange):
        exchange.send(200, self.server_address[0].encode())


class NameLookup(socketserver.BaseRequestHandler):
    """Gives the server's `address` for any name, to be kept for ten minutes as Docker says."""

    def handle(self):
        query, connection = self.request
        header = query[:2] + struct.pack("!5H", 0x8180, 1, 1, 0, 0)
        record = struct.pack("!3HIH", 0xC00C, 1, 1, 600, 4) + IPv4Address(self.server.address).packed
        connection.sendto(header + query[12:] + record, self.client_address)


def test_up_the_image_and_compose_have_one_postgresql_version():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    (client,) = re.findall(r"postgresql-client-(\d+)", (PROJECT / "Dockerfile").read_text())
    assert services["postgres"]["image"] == f"postgres:{client}"
    assert f"postgresql={client}" in PACKAGES


def test_nginx_finds_a_container_that_was_made_again(tmp_path):
    port, web_port = free_port(), free_port()
    with socketserver.UDPServer(("127.0.0.1", 0), NameLookup) as names:
        threading.Thread(target=names.serve_forever, daemon=True).start()
        names.address = "127.0.0.2"
        here = {"127.0.0.11": f"127.0.0.1:{names.server_address[1]}", "web:8000": f"web:{web_port}"}
        nginx = Process("nginx", nginx_command(tmp_path, port, here), tmp_path / "nginx.log")
        tls = ssl.create_default_context(cafile=tmp_path / "certificate.pem")

        def answer():
            return httpx.get(f"https://localhost:{port}/", verify=tls, trust_env=False).text

        try:
            nginx.start()
            nginx.wait_until(lambda: listening(port))
            for names.address in ("127.0.0.2", "127.0.0.3"):
                with Container(names.address, web_port):
                    wait_for(lambda: answer() == names.address, 15)
        finally:
            nginx.kill()
            names.shutdown()
