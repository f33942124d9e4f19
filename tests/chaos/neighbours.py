"""The model and the webhook receiver. Each spoils one answer when it is told to."""

from collections import Counter, defaultdict, deque

from tests.chaos.bank import note_command
from tests.support.composer import to_card
from tests.support.loopback import LoopbackServer
from tests.support.model import ScriptedModel, fail, say

MISHAPS = ("hangs", "fails", "cuts off")
THINKING_SECONDS = 0.3


class Unreliable:
    def __init__(self, hang_seconds):
        super().__init__()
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
    """Drafts a command that is named as the composer's message, and answers a workflow in words."""

    def respond_to(self, request):
        said = [message["content"] for message in request["messages"] if message["role"] == "user"][-1]
        composing = any(tool["function"]["name"] == "write_draft" for tool in request.get("tools", []))
        match self.next_mishap():
            case "hangs":
                return say("Let me", delay=self.hang_seconds, ending="cut")
            case "fails":
                return fail(500)
            case "cuts off":
                return say("Let me", ending="cut")
        if composing:
            # A message that follows a failed turn is joined to the one before it.
            return to_card(note_command(said.splitlines()[-1]), {"ref": "preview"}, delay=THINKING_SECONDS)
        return say("That looks fine to me.", delay=THINKING_SECONDS)

    def __enter__(self):
        self.respond = self.respond_to
        return super().__enter__()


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
