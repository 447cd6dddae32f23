"""The workflow. It holds the conversation only as saved text, which Temporal records."""

from dataclasses import dataclass
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy


@dataclass
class Snapshot:
    saved: str
    has_calls: bool
    done: bool
    text: str


@workflow.defn
class Agent:
    @workflow.run
    async def run(self, prompt: str) -> str:
        limit = timedelta(minutes=10)
        chat: Snapshot = await workflow.execute_activity(
            "start", prompt, result_type=Snapshot, start_to_close_timeout=limit
        )
        while not chat.done:
            # A request is safe to repeat. A write may have happened, so it is tried once.
            chat = await workflow.execute_activity(
                "step",
                chat.saved,
                result_type=Snapshot,
                start_to_close_timeout=limit,
                heartbeat_timeout=None if chat.has_calls else timedelta(seconds=5),
                retry_policy=RetryPolicy(maximum_attempts=1 if chat.has_calls else 10),
            )
        return chat.text
