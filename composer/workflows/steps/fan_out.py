"""Steps that run several sub-steps at once. Results are always joined in item order."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from chatrooms.core.wording import lasting as _
from chatrooms.core.wording import pack, unpack
from composer.workflows import limits
from composer.workflows.engine.flow import run_body, run_substep
from composer.workflows.engine.step_run import StepRun
from composer.workflows.failures import LimitExceeded, StepFailed, Suspended, earliest
from composer.workflows.language.registry import Parameter, step_type
from composer.workflows.language.values import SEPARATOR, items_of, joined, list_of, with_prefix

Branch = Callable[[], Awaitable[str]]

DELIMITER = Parameter(
    "delimiter", "What separates the items, unless they are a JSON array", SEPARATOR, synonyms=("separator",)
)
ITEMS = Parameter("items", "The items, when the input is blank", type="list")
WIDTH = Parameter(
    "max_concurrent_workers",
    "How many sub-steps run at once",
    str(limits.CONCURRENT_SUBSTEPS),
    "integer",
    bounds=(1, limits.CONCURRENT_SUBSTEPS),
)
WORKERS = Parameter("workers", "The roles to ask, one sub-step each", type="list")
SUB_TYPE = Parameter("sub_step_type", "The type of the sub-steps", "llm_call", "step_type")
SUB_PARAMETERS = Parameter("sub_param_*", "Their parameters, which also see `index`, counted from 0")


class FanOut:
    """Runs branches a few at a time. A branch that waits keeps its place until the run wakes.

    After a failure no more are started, but one whose command waits for its approvers is seen to its end.
    """

    def __init__(self, step: StepRun, branches: list[Branch], *, first_wins: bool = False) -> None:
        self.step = step
        self.queue = enumerate(branches)
        self.width = min(step.integer(WIDTH.name), len(branches))
        self.first_wins = first_wins
        self.outputs: dict[int, str] = {}
        self.suspensions: dict[int, Suspended] = {}
        self.failures = step.memory.child("failures")
        self.under_way: list[int] = self.failures.get("under_way", [])
        self.lanes: list[asyncio.Task[None]] = []
        step.fans_out = True

    async def run(self) -> list[str]:
        execution = self.step.execution
        execution.branches += self.width
        try:
            if execution.branches > limits.BRANCHES_AT_ONCE:
                raise LimitExceeded(
                    _("Concurrency limit exceeded: a run may have {most} branches").format(
                        most=f"{limits.BRANCHES_AT_ONCE:,}"
                    )
                )
            async with asyncio.TaskGroup() as group:
                self.lanes = [group.create_task(self.lane()) for _ in range(self.width)]
        except BaseException as interruption:
            self.failures.drop()
            if isinstance(interruption, ExceptionGroup):
                raise interruption.exceptions[0] from None
            raise
        finally:
            execution.branches -= self.width
        return self.result()

    async def lane(self) -> None:
        for index, branch in self.queue:
            is_called_off = self.failures.children and not self.first_wins and index not in self.under_way
            if is_called_off or str(index) in self.failures.children:
                continue
            try:
                self.outputs[index] = await branch()
            except Suspended as suspension:
                self.suspensions[index] = suspension
                return
            except LimitExceeded:
                raise
            except StepFailed as failure:
                self.failures.child(str(index)).set(
                    error=pack(failure.message), code=failure.code, values=failure.bad_values
                )
            if self.first_wins and self.outputs:
                for lane in self.lanes:
                    lane.cancel()
                return
            await self.step.journal.pace()

    def result(self) -> list[str]:
        if self.first_wins and self.outputs:
            return list(self.outputs.values())
        failed = self.failures.children
        under_way = [index for index, suspension in self.suspensions.items() if suspension.under_way]
        if under_way or (self.suspensions and (self.first_wins or not failed)):
            self.failures.set(under_way=under_way)
            wake_at = earliest(*(suspension.wake_at for suspension in self.suspensions.values()))
            raise Suspended(wake_at, under_way=bool(under_way))
        if failed:
            first = failed[min(failed, key=int)].values
            self.failures.drop()
            cause = unpack(first["error"])
            message = _("All race branches failed: {cause}").format(cause=cause) if self.first_wins else cause
            raise StepFailed(message, code=first["code"], bad_values=first.get("values", ()))
        return [self.outputs[index] for index in sorted(self.outputs)]


def check_count(count: int) -> None:
    if count > limits.STEPS_PER_RUN:
        raise LimitExceeded(
            _("Step limit exceeded: {count} items, but a run may take {most} steps").format(
                count=f"{count:,}", most=f"{limits.STEPS_PER_RUN:,}"
            )
        )


async def for_items(step: StepRun, label: str, kind: str) -> list[str]:
    """Run `<kind>_step_type`, or the children, on each item."""
    items = items_of(step.input, step.delimiter()) or list_of(step.text("items"))
    check_count(len(items))
    type_name, role = step.text(f"{kind}_step_type"), step.text(f"{kind}_target_role")

    async def run_item(index: int) -> str:
        body = step.substep(f"{label}_{index}", type_name, role, f"{kind}_param_")
        return await run_body(step, body, items[index], {"index": str(index), "item": items[index]})

    return await FanOut(step, [partial(run_item, index) for index in range(len(items))]).run()


def same_input_branches(step: StepRun, label: str, count_parameter: str) -> list[Branch]:
    if step.definition.children:
        return [partial(run_substep, step, child, step.input) for child in step.definition.children.steps]
    roles = list_of(step.text("workers"))
    count = len(roles) or step.integer(count_parameter)
    check_count(count)

    async def run_worker(index: int) -> str:
        body = step.substep(f"{label}_{index}", step.text("sub_step_type"), roles[index] if roles else "", "sub_param_")
        return await run_substep(step, body, step.input, {"index": str(index)})

    return [partial(run_worker, index) for index in range(count)]


@step_type(
    "foreach",
    "fan-out",
    DELIMITER,
    ITEMS,
    Parameter("sub_step_type", "The type of step to run on each item", "parallel", "step_type"),
    Parameter("sub_target_role", "Its role"),
    Parameter("sub_param_*", "Its parameters, which also see `item`, and `index` counted from 0"),
    WIDTH,
    aliases=("for_each",),
    presets={"foreach_llm": {"sub_step_type": "llm_call"}},
    runs_children=True,
)
async def foreach(step: StepRun) -> str:
    """Runs a step, or its `children`, on each item of the input, and joins the outputs with `---` lines."""
    return joined(SEPARATOR, await for_items(step, "item", "sub"))


@step_type(
    "map_reduce",
    "fan-out",
    DELIMITER,
    ITEMS,
    Parameter("map_step_type", "The type of step to run on each item", "llm_call", "step_type"),
    Parameter("map_target_role", "Its role"),
    Parameter("map_param_*", "Its parameters"),
    Parameter(
        "reduce_step_type", "The type of step to run on the joined results; blank for none", "llm_call", "step_type"
    ),
    Parameter("reduce_target_role", "Its role"),
    Parameter("reduce_param_*", "Its parameters"),
    Parameter("reduce_prompt_prefix", "Text to put before the joined results"),
    WIDTH,
    aliases=("mapreduce", "map_reduce_llm"),
    runs_children=True,
)
async def map_reduce(step: StepRun) -> str:
    """Runs a step on each item of the input, then one more on the joined results."""
    results = await for_items(step, "map", "map")
    text = joined(SEPARATOR, results)
    reduce_type = step.text("reduce_step_type").strip()
    if not results or not reduce_type:
        return text
    step.fans_out = False
    reducer = step.substep("reduce", reduce_type, step.text("reduce_target_role"), "reduce_param_")
    return await run_substep(step, reducer, with_prefix(step.text("reduce_prompt_prefix"), text))


@step_type(
    "parallel",
    "fan-out",
    WORKERS,
    Parameter(
        "parallel_count",
        "How often to ask the step's own role, without `workers`",
        "3",
        "integer",
        synonyms=("count",),
        bounds=(1, 2**31),
    ),
    SUB_TYPE,
    SUB_PARAMETERS,
    Parameter("vote_step_type", "A type of step to run on the joined results, such as `vote`", type="step_type"),
    Parameter("vote_param_*", "Its parameters"),
    WIDTH,
    aliases=("parallel_fanout", "fan_out"),
    runs_children=True,
)
async def parallel(step: StepRun) -> str:
    """Gives the same input to several roles, or to each of its `children`, and joins the outputs with `---` lines."""
    text = joined(SEPARATOR, await FanOut(step, same_input_branches(step, "sub", "parallel_count")).run())
    if vote_type := step.text("vote_step_type").strip():
        step.fans_out = False
        return await run_substep(step, step.substep("vote", vote_type, prefix="vote_param_"), text)
    return text


@step_type(
    "race",
    "fan-out",
    WORKERS,
    Parameter(
        "count",
        "How often to ask the step's own role, without `workers`",
        "2",
        "integer",
        synonyms=("race_count",),
        bounds=(1, 2**31),
    ),
    SUB_TYPE,
    SUB_PARAMETERS,
    WIDTH,
    aliases=("select",),
    runs_children=True,
)
async def race(step: StepRun) -> str:
    """As `parallel`, but outputs the first success and cancels the rest."""
    return (await FanOut(step, same_input_branches(step, "race", "count"), first_wins=True).run())[0]
