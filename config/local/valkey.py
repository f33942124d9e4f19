from pathlib import Path

from config.local.binaries import binaries
from config.local.process import Process


class Valkey(Process):
    """A Valkey server on a private Unix socket. It saves nothing, as PostgreSQL holds all that must last."""

    def __init__(self, sockets: Path, log: Path) -> None:
        self.socket = sockets / "valkey.sock"
        self.url = f"unix://{self.socket}"
        listen = ["--port", "0", "--unixsocket", str(self.socket), "--unixsocketperm", "600"]
        super().__init__("Valkey", [*listen, "--save", "", "--dir", str(sockets)], log)
        self.arguments = self.command

    def start(self) -> None:
        self.socket.unlink(missing_ok=True)
        self.command = [binaries() / "valkey-server", *self.arguments]
        super().start()
        self.wait_until(self.socket.exists)
