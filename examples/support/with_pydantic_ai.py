"""One run under pydantic-ai, with its approval flow. One agent serves every shop."""

from dataclasses import dataclass

import pydantic_ai as ai
from chats import Run
from handlers import User, toolbox_for
from pydantic_ai.messages import repair_messages
from pydantic_ai.models.fallback import FallbackModel
from sqlalchemy.ext.asyncio import AsyncSession
from tools import Toolbox, answers, targets
from tools.integrations.pydantic_ai import toolset

HISTORY = ai.ModelMessagesTypeAdapter


@dataclass
class Deps:
    user: User
    db: AsyncSession


def tools(context: ai.RunContext[Deps]) -> Toolbox:
    return toolbox_for(context.deps.user, context.deps.db)


agent = ai.Agent[Deps, answers.ReplyArgs | ai.DeferredToolRequests](
    FallbackModel("openai-responses:gpt-6.2-sol", "anthropic:claude-sonnet-5-5"),
    instructions="You help a shop's staff with their customers.",
    deps_type=Deps,
    # This target's schemas are not strict, so both providers take them.
    toolsets=[toolset(tools, targets.anthropic, ask_approval=True)],
    output_type=[
        ai.ToolOutput(answers.ReplyArgs, name="reply"),
        ai.DeferredToolRequests,
    ],
)


async def answer(run: Run, user: User, db: AsyncSession) -> None:
    history = HISTORY.validate_json(run.saved or "[]")
    decisions = ai.DeferredToolResults(approvals={**run.decisions})
    with ai.capture_run_messages() as messages:
        try:
            async with agent.run_stream_events(
                run.prompt,
                deps=Deps(user, db),
                # A failed run can leave calls open, and no message may follow those.
                message_history=repair_messages(history) if run.prompt else history,
                deferred_tool_results=decisions if run.decisions else None,
            ) as events:
                async for event in events:
                    await take(run, event)
        finally:  # calls may have run before a failure
            run.saved = HISTORY.dump_json(messages or history).decode()


async def take(run: Run, event: object) -> None:
    """Shows what the browser may see of an event, and notes how the run ends."""
    match event:
        case ai.PartStartEvent(part=ai.TextPart(content=text)) if text:
            await run.show("text", text=text)
        case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)):
            await run.show("text", text=text)
        case ai.FunctionToolCallEvent(part=call):
            await run.show("call_started", tool=call.tool_name)
        case ai.FunctionToolResultEvent(part=result):
            status = "ok" if result.outcome == "success" else result.outcome
            await run.show("call_finished", tool=result.tool_name, status=status)
        case ai.AgentRunResultEvent(result=ended):
            if isinstance(ended.output, ai.DeferredToolRequests):
                run.stop = "approval"
                for id, shown in ended.output.metadata.items():
                    run.waiting[id] = shown["name"], shown["arguments"]
            else:
                run.stop, run.reply = "answer", ended.output.model_dump()
