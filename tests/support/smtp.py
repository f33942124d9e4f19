"""A real SMTP server on loopback. Nothing here loads Django."""

import asyncio
import socket
import threading
from dataclasses import dataclass
from email import message_from_bytes, policy
from email.message import EmailMessage

from aiosmtpd.smtp import SMTP

from tests.support.program import wait_for


def hold_port():
    """A socket that keeps a port and refuses connections, except while a `MailServer` listens there too."""
    held = socket.socket()
    held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    held.bind(("127.0.0.1", 0))
    return held


@dataclass
class Received:
    recipients: list[str]
    message: EmailMessage

    @property
    def subject(self):
        return str(self.message["Subject"])

    @property
    def text(self):
        return self.message.get_content().replace("\r\n", "\n")


class MailServer:
    """`refusals` maps an address to the answer that it gets, such as "550 No such user"."""

    def __init__(self, held_port):
        self.address = held_port.getsockname()
        self.received, self.refusals = [], {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def start(self):
        asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()

    async def _listen(self):
        self._server = await self._loop.create_server(
            lambda: SMTP(self, hostname="localhost", loop=self._loop), *self.address, reuse_port=True
        )

    def stop(self):
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()

    async def _close(self):
        self._server.close()
        sessions = asyncio.all_tasks() - {asyncio.current_task()}
        if sessions:
            await asyncio.wait(sessions, timeout=5)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.received.append(Received(envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"

    def to(self, address):
        """Mail that earlier tests left in the outbox arrives too, so always ask by address."""
        return [mail for mail in self.received if address in mail.recipients]

    def wait_for(self, address, count=1):
        wait_for(lambda: len(self.to(address)) >= count)
        return self.to(address)
