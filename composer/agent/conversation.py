"""An agent's loop: ask the model, run its calls in order, checkpoint, and go on until it stops or must."""

from dataclasses import dataclass

from django.utils import translation
from django.utils.translation import gettext as _
from pydantic_ai.messages import ModelResponse

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.composer import NOT_RUN, TOOL_CALL_LIMIT
from chatrooms.core.schemas import Shape
from chatrooms.core.storage.database import in_database
from composer import frames
from composer.agent import window
from composer.agent.results import encode_result, inert, quoted
from composer.agent.roles import MAIN_ROLES, SUBAGENTS, Role
from composer.agent.room import describe_room
from composer.agent.tools import asking, flow
from composer.agent.tools.base import ToolCall, failure, has_failed
from composer.agent.workspace import Workspace
from composer.llm.calls.asking import Delta, ask_model
from composer.llm.catalog import COMPOSER_JOB, ModelChoice, pinned_model
from composer.llm.failures import ModelFailure
from composer.llm.quotas import COMPOSER_CATEGORY, Payer
from composer.schemas import Json
from composer.threads.checkpoints import Entry
from composer.threads.events import close_card

RECENT_REQUESTS = 5


@dataclass(frozen=True)
class Setting:
    """What stays the same for one run of an agent."""

    model: ModelChoice
    payer: Payer
    room: str


async def run_main_agent(work: Workspace) -> str:
    """Returns the agent's last words to the user."""
    return await AgentRun(work, MAIN_ROLES[work.order.said.mode], work.checkpoint.entries).run()


class AgentRun:
    def __init__(self, work: Workspace, role: Role, entries: list[Entry]) -> None:
        self.work = work
        self.role = role
        self.entries = entries
        self.mode = work.order.said.mode
        self.is_main = role is MAIN_ROLES[self.mode]
        self.standing = work.checkpoint.approval_id
        self.failed_replies: list[Entry] = []
        self.tool_calls = 0
        self.last_words = ""

    @property
    def has_new_card(self) -> bool:
        return self.work.checkpoint.approval_id not in ("", self.standing)

    async def run(self) -> str:
        setting = await in_database(self._prepare)
        for _call in range(self.role.model_calls):
            reply = await self._ask(setting)
            entry = window.entry_for(reply)
            if not (entry.text or reply.tool_calls):
                raise ModelFailure(f"{setting.model.name}: The reply was empty ({reply.finish_reason}).")
            self.entries.append(entry)
            self.last_words = entry.text or self.last_words
            calls = [ToolCall.read(part, self.role.tools) for part in reply.tool_calls]
            failed = await self._run_calls(calls, entry)
            self._take_back_failed_words(entry, bool(failed))
            if self._is_over(calls, failed):
                return self.last_words
            await in_database(self.work.store)
        return self._out_of_calls()

    def _is_over(self, calls: list[ToolCall], failed: list[ToolCall]) -> bool:
        if self.has_new_card:
            return not any(call.tool is asking.ask for call in failed)
        return not calls or (calls[-1].tool is asking.ask and not failed)

    def _take_back_failed_words(self, entry: Entry, has_failed: bool) -> None:
        """The assistant's "Here are the sales" beside a query that failed is not shown once it has said more."""
        if self.mode == "assistant" and entry.text:
            for earlier in self.failed_replies:
                earlier.text = ""
            self.failed_replies = [entry] if has_failed and not entry.items else []

    def _prepare(self) -> Setting:
        access = self.work.check_access()
        requests = [entry.note or entry.text for entry in self.entries if entry.role == "user"][-RECENT_REQUESTS:]
        definition = quoted(self.work.checkpoint.request.get("definition"))
        room = describe_room(access, " ".join([*requests, definition]), self.mode)
        return Setting(pinned_model(COMPOSER_JOB), Payer.of(access), room)

    async def _ask(self, setting: Setting) -> ModelResponse:
        checkpoint = self.work.checkpoint
        instructions = [self.role.instructions, setting.room]
        budget = window.budget(setting.model.context_tokens, "".join(instructions))
        if window.trim(self.entries, budget) and self.is_main:
            checkpoint.is_shortened = True
        if checkpoint.draft and (checkpoint.is_shortened or not self.is_main):
            # The calls that made the draft are not in this conversation.
            instructions.append(f"<draft>{inert(encode_result(flow.draft_summary(checkpoint)))}</draft>")
        self.work.model_calls += 1
        return await ask_model(
            setting.model,
            window.model_messages(self.entries, "\n\n".join(instructions)),
            payer=setting.payer,
            category=COMPOSER_CATEGORY,
            tools=self.role.definitions,
            settings={"cache": True},
            on_delta=self._pass_on if self.is_main else None,
        )

    async def _pass_on(self, delta: Delta) -> None:
        if delta.kind == "text":
            await self._show(frames.Token(text=delta.text))

    async def _run_calls(self, calls: list[ToolCall], entry: Entry) -> list[ToolCall]:
        """Returns those that failed."""
        failed: list[ToolCall] = []
        for call in calls:
            await self._show(frames.ToolCallStart(id=call.id, name=call.name, summary=flow.summary(call)))
            try:
                result = await self._run_call(call, calls, failed)
            except Refusal as refusal:
                result = failure(refusal)
            ok = not has_failed(result)
            failed += [] if ok else [call]
            # The composer's save gets its result when the user answers it.
            if not (call.tool is flow.save_command and ok and self.mode == "composer"):
                entry.results[call.id] = encode_result(result)
            await self._show(frames.ToolCallEnd(id=call.id, name=call.name, ok=ok))
            if call.tool is flow.write_todos and ok:
                await self._show(frames.Todos(todos=self.work.checkpoint.todos))
        return failed

    def _require_in_turn(self, call: ToolCall, calls: list[ToolCall], failed: list[ToolCall]) -> None:
        self.tool_calls += 1
        if self.tool_calls > self.role.tool_calls:
            raise TOOL_CALL_LIMIT(f"A turn has at most {self.role.tool_calls} tool calls. Answer with what you have.")
        if self.has_new_card and call.tool is not asking.ask:
            last = "save_command" if self.work.checkpoint.pending else "a card"
            raise NOT_RUN(f"This call came after {last}, which waits for the user.")
        if call.tool is flow.save_command and any(each.tool and each.tool.changes_draft for each in failed):
            raise NOT_RUN("An earlier call in this reply failed to change the draft. Mend that first.")
        cards = [each for each in calls if each.tool and each.tool.makes_card]
        if self.mode == "assistant" and call in cards and len(cards) > 1:
            raise NOT_RUN("A turn shows one card. Put it all in one, or offer the first and say what is still to come.")

    async def _run_call(self, call: ToolCall, calls: list[ToolCall], failed: list[ToolCall]) -> Json:
        self._require_in_turn(call, calls, failed)
        if self.work.checkpoint.pending and call.tool and call.tool.changes_draft and call.tool is not flow.task:
            # A card that stood under a question no longer describes the draft.
            close_card(self.work.checkpoint, "replaced")
        result = await self.work.in_room(call.run, self.work)
        if call.tool is flow.task:
            request = [Entry(role="user", text=result["description"])]
            role = SUBAGENTS[result["subagent_type"]]
            report = await AgentRun(self.work, role, request).run()
            return {"report": report, **(flow.draft_summary(self.work.checkpoint) if role.writes_commands else {})}
        return result

    async def _show(self, frame: Shape) -> None:
        if self.is_main:
            await self.work.publish(frame)

    def _out_of_calls(self) -> str:
        if not self.is_main:
            return f"Stopped at the limit of {self.role.model_calls} model calls. {self.last_words}".strip()
        with translation.override(self.work.order.language):
            message = _("I ran out of steps before finishing. Tell me to go on, or describe it another way.")
        self.entries.append(Entry(role="assistant", text=message))
        return message
