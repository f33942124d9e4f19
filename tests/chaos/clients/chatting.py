"""Talking to the composer and the assistant, and answering their cards."""

from tests.chaos.clients.base import Client, Surprise, patiently


class Talker(Client):
    def turn(self, ref):
        """Have a command drafted. Approve one in three until it is saved, and drop the other threads."""
        thread = Thread(self, self.bank.room, ref, "composer")
        thread.ask_for_a_card()
        if self.random.random() < 2 / 3:
            self.insist("DELETE", f"{thread.url}/thread?client_id={ref}", expect=(200, 204))
            return "refused"
        for _ in patiently(f"the save of {ref}"):
            if thread.take_turn(resume={"decision": "approve"}) == "saved" or not thread.card():
                break
        return "done"

    def card(self, ref):
        """Have the assistant offer a write. Answer with a double click, and again for as long as the card is there."""
        thread = Thread(self, self.bank.office.room, ref, "assistant")
        card = thread.ask_for_a_card()
        decision = "reject" if self.number % 4 == 0 else "approve"
        for _ in patiently(f"the answer to {ref}"):
            resume = {"decision": decision, "approval_id": card["approval_id"]}
            thread.say(resume=resume)
            status = thread.take_turn(resume=resume)
            if not (card := thread.card()):
                break
            if status == "applied":
                raise Surprise("the card that was applied is still there")
        return "done" if decision == "approve" else "refused"


class Thread:
    def __init__(self, client, room, ref, mode):
        self.insist, self.ref, self.mode = client.insist, ref, mode
        self.url = f"{room.url}/commands/composer"

    def say(self, **said):
        self.insist("POST", f"{self.url}/chat", {"client_id": self.ref, "mode": self.mode, **said}, expect=(202, 409))

    def take_turn(self, **said):
        self.say(**said)
        for _ in patiently(f"the turn of {self.ref}"):
            turn = self.insist("GET", f"{self.url}/turn?client_id={self.ref}&wait_seconds=20").json()
            if turn["state"] != "running":
                return turn["result"] and turn["result"]["status"]
        return None

    def card(self):
        history = self.insist("GET", f"{self.url}/history?client_id={self.ref}&mode={self.mode}")
        return history.json()["pending_approval"]

    def ask_for_a_card(self):
        for _ in patiently(f"a card for {self.ref}"):
            status = self.take_turn(message=self.ref)
            if card := self.card():
                return card
            if status == "awaiting_approval":
                raise Surprise("the card that was shown is gone")
        return None
