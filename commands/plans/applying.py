"""Previewing and applying a plan. A preview is the real thing, made on stand-ins for the tables and rolled back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from chatrooms.core.errors.plans import STALE_PLAN
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.sql import retries_deadlocks
from commands.plans import examples
from commands.plans.engine.carrying_out import Outcome, carry_out, prepare
from commands.plans.engine.changes import Comparison, risks_first
from commands.plans.engine.entries import Draft, read_plan
from commands.plans.engine.work import Work, working
from commands.plans.schemas import Applied, Change, PlanProblem, Preview, Trial
from commands.plans.words.telling import add_words


@retries_deadlocks
def preview_plan(access: RoomAccess, plan: Any, *, check_examples: bool = False, trial: Trial | None = None) -> Preview:
    with working(access, rehearse=True) as work:
        if trial:
            work.needs_records()
        outcome = _outcome(work, plan, check_examples)
        tried = trial and examples.try_command(work.access, trial.command, trial.inputs)
        fingerprint = outcome.fingerprint
    return Preview(changes=told(access, outcome.changes), fingerprint=fingerprint, trial=tried)


@retries_deadlocks
def apply_plan(
    access: RoomAccess, plan: Any, *, fingerprint: str | None = None, check_examples: bool = False, source: str = "api"
) -> Applied:
    with working(access, rehearse=False) as work:
        outcome = _outcome(work, plan, check_examples, was_previewed=fingerprint is not None)
        outcome.require(fingerprint)
        applied = outcome.record(source)
    return Applied(id=applied.id, changes=told(access, outcome.changes))


@retries_deadlocks
def check_plan(access: RoomAccess, plan: Any) -> list[PlanProblem]:
    """Its problems that do not depend on any of the room's records, and so tell nothing of them."""
    with working(access, rehearse=True, is_blind=True) as work:
        _carry_out(work, plan)
    return work.problems.found


@contextmanager
def rehearsed(access: RoomAccess, plan: Any) -> Iterator[RoomAccess]:
    """Access to the room as the plan would leave it, for reading and for `examples.try_command`."""
    with working(access, rehearse=True) as work:
        work.needs_records()
        _carry_out(work, plan)
        if work.problems:
            raise work.problems.refusal()
        yield work.access


def told(access: RoomAccess, changes: list[Change]) -> list[Change]:
    add_words(access, changes)
    return risks_first(changes)


def _carry_out(work: Work, plan: Any) -> tuple[Draft, Comparison]:
    draft = read_plan(plan, work.problems)
    prepare(work, draft)
    return draft, carry_out(work, draft)


def _outcome(work: Work, plan: Any, check_examples: bool, was_previewed: bool = False) -> Outcome:
    failing = examples.failing_before(work) if check_examples else {}
    draft, comparison = _carry_out(work, plan)
    if work.problems:
        raise work.problems.refusal(STALE_PLAN if was_previewed else None)
    outcome = Outcome(work, draft, comparison.changes())
    if check_examples:
        examples.check_examples(work, failing)
    if work.problems:
        raise work.problems.refusal()
    return outcome
