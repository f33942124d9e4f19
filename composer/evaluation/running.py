"""Runs cases on the pinned models. It needs a worker, and leaves its rooms behind: use a scratch installation."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from django.db import connection

from composer.evaluation.cases import BadCases, Failed, Input, Task
from composer.evaluation.changes import check_names
from composer.evaluation.composing import evaluate_command
from composer.evaluation.planning import evaluate_workflow
from composer.evaluation.results import Result
from composer.evaluation.rooms import Room

logger = logging.getLogger(__name__)


def check_tasks(tasks: Sequence[Task]) -> None:
    """Finds slips in the cases before any model is paid for."""
    rooms: dict[int, Room] = {}
    for task in tasks:
        try:
            if id(task.setting) not in rooms:
                rooms[id(task.setting)] = Room(task.setting.model_copy(update={"filler_tables": 0}))
            room = rooms[id(task.setting)]
            if task.case.edits not in (None, *room.commands):
                raise BadCases(f"The room has no command {task.case.edits}.")
            for table in _record_tables(task.case.inputs):
                room.table(table)
            for trial in task.case.trials:
                check_names(room, trial)
        except BadCases as slip:
            raise BadCases(f"{task.case.id}: {slip}") from None


def _record_tables(inputs: dict[str, Input]) -> Iterator[str]:
    for spec in inputs.values():
        yield from [spec.record] if spec.record else _record_tables(spec.fields)


def run_tasks(tasks: Sequence[Task], parallel: int) -> Iterator[Result]:
    """Gives each result as it comes."""
    with ThreadPoolExecutor(parallel) as threads:
        for finished in as_completed([threads.submit(run_task, task) for task in tasks]):
            yield finished.result()


def run_task(task: Task) -> Result:
    case = task.case
    result = Result(id=case.id, group=task.group, kind=case.kind)
    try:
        if case.kind == "workflow":
            evaluate_workflow(Room(task.setting), task.setting, case, result)
        else:
            evaluate_command(Room(task.setting), case, result)
        result.passed = True
    except Failed as failure:
        result.reason = str(failure)
    except Exception as error:
        # The other cases have been paid for, so they go on.
        logger.exception("The case %s broke", case.id)
        result.reason = f"the evaluation broke: {type(error).__name__}: {error}"
    finally:
        connection.close()
    return result
