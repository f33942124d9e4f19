"""Runs cases on the pinned models. It needs a worker, and leaves its rooms behind: use a scratch installation."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from composer.evaluation.cases import BadCases, Case, Conversation, Failed, Input, Task
from composer.evaluation.changes import check_names
from composer.evaluation.composing import evaluate_command
from composer.evaluation.pacing import working
from composer.evaluation.planning import evaluate_workflow
from composer.evaluation.results import Job, Result
from composer.evaluation.rooms import Room
from composer.evaluation.talking.conversation import evaluate_conversation

logger = logging.getLogger(__name__)


def check_tasks(tasks: Sequence[Task]) -> None:
    """Finds slips in the cases before any model is paid for."""
    rooms: dict[int, Room] = {}
    for task in tasks:
        try:
            if id(task.setting) not in rooms:
                rooms[id(task.setting)] = Room(task.setting.model_copy(update={"filler_tables": 0}))
            room = rooms[id(task.setting)]
            if isinstance(task.case, Conversation):
                _check_conversation(room, task.case)
            else:
                _check_case(room, task.case)
        except BadCases as slip:
            raise BadCases(f"{task.case.id}: {slip}") from None


def _check_case(room: Room, case: Case) -> None:
    _require_command(room, case.edits)
    for table in _record_tables(case.inputs):
        room.table(table)
    for trial in case.trials:
        check_names(room, trial)


def _check_conversation(room: Room, case: Conversation) -> None:
    """Once a card has been approved, a case may name what is not in the room yet."""
    checks = [check for step in case.steps for check in step.checks]
    for person in {case.by, *(check.by for check in checks), *(check.notifies or "$me" for check in checks)}:
        room.access(person)
    for step in case.steps:
        _require_command(room, step.uses)
        check_names(room, step)
        if not (step.is_question or step.declined or step.refused) and step.card == "approve":
            break


def _require_command(room: Room, name: str | None) -> None:
    if name not in (None, *room.commands):
        raise BadCases(f"The room has no command {name}.")


def _record_tables(inputs: dict[str, Input]) -> Iterator[str]:
    for spec in inputs.values():
        yield from [spec.record] if spec.record else _record_tables(spec.fields)


def job_for(task: Task) -> Job:
    case, setting = task.case, task.setting

    def evaluate(result: Result) -> None:
        if isinstance(case, Conversation):
            evaluate_conversation(Room(setting), case, result)
        elif case.kind == "workflow":
            evaluate_workflow(Room(setting), setting, case, result)
        else:
            evaluate_command(Room(setting), case, result)

    return Job(Result(id=case.id, group=task.group, kind=case.kind), evaluate)


def run_jobs(jobs: Sequence[Job], parallel: int) -> Iterator[Result]:
    """Gives each result as it comes."""
    with ThreadPoolExecutor(parallel) as threads:
        for finished in as_completed([threads.submit(run_job, job) for job in jobs]):
            yield finished.result()


def run_job(job: Job) -> Result:
    result = job.result
    try:
        with working():
            job.evaluate(result)
        result.passed = True
    except Failed as failure:
        result.reason = str(failure)
    except Exception as error:
        # The other cases have been paid for, so they go on.
        logger.exception("The case %s broke", result.id)
        result.reason = f"the evaluation broke: {type(error).__name__}: {error}"
    return result
