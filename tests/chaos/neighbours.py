"""The model, the webhook receiver and the mail server. Each spoils one answer when it is told to."""

import asyncio
import re
from collections import Counter, defaultdict, deque
from email import message_from_bytes

from tests.chaos.definitions import note_command, note_step
from tests.support.composer import to_card
from tests.support.loopback import LoopbackServer
from tests.support.model import ScriptedModel, call, fail, say
from tests.support.smtp import MailServer

THINKING_SECONDS = 0.3
MAIL_DOWN_SECONDS = 3


class Unreliable:
    mishaps = ("hangs", "fails", "cuts off")

    def __init__(self, hang_seconds, *arguments):
        super().__init__(*arguments)
        self.hang_seconds = hang_seconds
        self.planned = deque()
        self.happened = Counter()

    def record(self, request):
        """A long run would keep too many."""

    def next_mishap(self):
        try:
            mishap = self.planned.popleft()
        except IndexError:
            return None
        self.happened[mishap] += 1
        return mishap


class UnreliableModel(Unreliable, ScriptedModel):
    """Drafts a command that is named as the message, or offers to record it, and answers a workflow in words."""

    def respond_to(self, request):
        said = [message["content"] for message in request["messages"] if message["role"] == "user"][-1]
        tools = {tool["function"]["name"] for tool in request.get("tools", [])}
        match self.next_mishap():
            case "hangs":
                return say("Let me", delay=self.hang_seconds, ending="cut")
            case "fails":
                return fail(500)
            case "cuts off":
                return say("Let me", ending="cut")
        if "run_once" in tools:
            return _card_for(re.findall(r"card-[\d-]+", said)[-1])
        if "write_draft" in tools:
            # A message that follows a failed turn is joined to the one before it.
            return to_card(note_command(said.splitlines()[-1]), {"ref": "preview"}, delay=THINKING_SECONDS)
        return say("That looks fine to me.", delay=THINKING_SECONDS)

    def __enter__(self):
        self.respond = self.respond_to
        return super().__enter__()


def _card_for(ref):
    """Three kinds of card, which all add the same record."""
    steps = [note_step(f"'{ref}'", "Cards")]
    tool, arguments = [
        ("run_command", {"command": "Record", "inputs": {"ref": ref}}),
        ("run_once", {"steps": steps}),
        ("propose_plan", {"plan": {"run": steps}}),
    ][int(ref.rpartition("-")[2]) % 3]
    return call(tool, arguments, text="Here it is.", delay=THINKING_SECONDS)


class UnreliableReceiver(Unreliable, LoopbackServer):
    """Spoils only a message's first arrival: the pauses between later attempts grow to hours."""

    def __init__(self, hang_seconds):
        super().__init__(hang_seconds)
        self.message_ids = defaultdict(set)
        self.accepted = set()

    def answer(self, request, exchange):
        message = (request.path, request.json["ref"])
        mishap = None if message in self.message_ids else self.next_mishap()
        self.message_ids[message].add(request.headers["webhook-id"])
        match mishap:
            case "hangs":
                self.pause(self.hang_seconds)
            case "fails":
                exchange.send(500)
            case "cuts off":
                exchange.wfile.write(b"HTTP/1.1 20")
            case _:
                self.accepted.add(message)
                exchange.send(200)


class UnreliableMailServer(Unreliable, MailServer):
    """It too spoils only a first arrival. What it rejects with a 5xx is not sent again until a manager asks."""

    mishaps = ("hangs", "defers", "rejects", "cuts off", "goes down")

    def __init__(self, hang_seconds, held_port):
        super().__init__(hang_seconds, held_port)
        self.message_ids = defaultdict(set)
        self.accepted, self.rejected = set(), set()

    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content)
        ref = message["Subject"]
        mishap = None if ref in self.message_ids else self.next_mishap()
        self.message_ids[ref].add(message["Message-ID"])
        match mishap:
            case None:
                self.accepted.add(ref)
                return "250 OK"
            case "defers":
                return "451 Try again later"
            case "rejects":
                self.rejected.add(ref)
                return "554 Not wanted"
            case "hangs":
                await asyncio.sleep(self.hang_seconds)
            case "goes down" if self._server.is_serving():
                self._server.close()
                self._coming_back = asyncio.create_task(self._listen_again())
        server.transport.abort()
        return "421 Nobody hears this"

    async def _listen_again(self):
        await asyncio.sleep(min(self.hang_seconds, MAIL_DOWN_SECONDS))
        await self._listen()
