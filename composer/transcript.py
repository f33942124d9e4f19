"""An assistant's thread as its person sees it now. Answers and cards are read again each time, with present rights."""

import uuid
from collections.abc import Sequence
from functools import cached_property

from django.db import transaction
from django.utils.translation import gettext as _

from chatrooms.core.errors.composer import NO_PENDING_APPROVAL, TURN_IN_PROGRESS
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages.pickers import ASKED_CHOICES
from chatrooms.jobs import leases
from chatrooms.tables.reads.choices import Choice
from chatrooms.tables.reads.reader import Reader
from commands.execution.inputs import offered_records
from commands.language.input_fields import InputField
from composer.agent.results import quoted
from composer.assistant.answers import show_answer
from composer.assistant.cards import action_of, show_card
from composer.assistant.runs import RunAction
from composer.schemas import Json, ShownAnswer, ShownCard, TurnStatus
from composer.threads import events
from composer.threads.addresses import ThreadAddress, lock_thread
from composer.threads.checkpoints import Entry, in_transcript, load_checkpoint, store_checkpoint
from composer.threads.choices import Choices, Pick, changing_choices, load_choices
from composer.threads.items import Answer, Card, Imported
from composer.turns.status import latest_failure, running_turn


class Transcript:
    def __init__(self, access: RoomAccess, client_id: str) -> None:
        self.access = access
        self.client_id = client_id
        self.thread_id = ThreadAddress.of(access, client_id).id
        # Asked first: a turn that ends in between then looks as if it still ran, and not as if it had said nothing.
        self.running: TurnStatus | None = running_turn(self.thread_id)
        self.checkpoint = load_checkpoint(self.thread_id)
        events.adopt_save(self.checkpoint)

    @cached_property
    def entries(self) -> list[Entry]:
        failure = None if self.running else latest_failure(self.thread_id)
        entries = in_transcript(self.checkpoint.entries)
        return [*entries, events.failure_entry(failure)] if failure and entries else entries

    @property
    def card(self) -> Card | None:
        return self.checkpoint.card

    @cached_property
    def choices(self) -> Choices:
        return load_choices(self.thread_id)

    def answer(self, answer: Answer, *, rows: bool = False) -> ShownAnswer:
        return show_answer(self.access, answer, self.choices.picks, rows=rows)

    def shown_card(self) -> ShownCard | None:
        """None for a command's save, which `checkpoint.pending` describes."""
        return show_card(self.access, self.card, self.choices) if self.card else None

    def card_fields(self) -> Sequence[InputField]:
        """The inputs of the run that waits. Refuses if the person may no longer make it."""
        if self.card is None or self.card.kind != "run":
            return ()
        action = action_of(self.access, self.card, self.choices)
        assert isinstance(action, RunAction)
        return action.fields

    def card_choices(self, path: str, search: str = "", inputs: Json | None = None) -> list[Choice]:
        """The records to offer for one of its link inputs."""
        return offered_records(Reader(self.access), self.card_fields(), path, search, ASKED_CHOICES, inputs or {})

    def revise_card(self, approval_id: str, inputs: Json) -> ShownCard:
        """Replaces all of the waiting run's inputs, and tries it again. A link or user may still be text."""
        card = self.card
        if card is None or card.approval_id != approval_id or card.kind != "run":
            raise NO_PENDING_APPROVAL(_("That card had already been answered."))
        chosen = self.choices.of_card(card)
        chosen.inputs, chosen.asked_again = inputs, None
        shown = self.shown_card()
        assert shown
        chosen.fingerprint = shown.fingerprint
        with changing_choices(self.thread_id) as stored:
            if stored.card.number <= card.number:
                stored.card = chosen
        return shown

    def pick_value(self, column_id: str, text: str, value: str) -> None:
        """From now on in this thread, a text that the column lacks stands for this value. The model is not told."""
        with changing_choices(self.thread_id) as self.choices:
            self.choices.pick(parse(Pick, {"column_id": column_id, "text": text, "value": value}))


@transaction.atomic
def add_import(access: RoomAccess, client_id: str, table_id: uuid.UUID | str, run_id: uuid.UUID | str | None) -> None:
    """The model learns the table's name here, and its columns as it does any table's."""
    address, table = ThreadAddress.of(access, client_id), Reader(access).table(table_id)
    lock_thread(address.id)
    lease = leases.acquire(address.id, uuid.uuid4().hex)
    if lease is None:
        raise TURN_IN_PROGRESS("Another turn is already in progress on this thread.")
    checkpoint = load_checkpoint(address.id)
    imported = Imported(table_id=table.id, run_id=str(run_id) if run_id else None)
    events.tell(checkpoint, f"The user imported a spreadsheet into the table {quoted(table.name)}.", imported)
    store_checkpoint(address, checkpoint)
    lease.release()
