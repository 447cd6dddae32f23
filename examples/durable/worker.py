"""A worker: python worker.py [ADDRESS]. Any worker can take any step of a conversation."""

import asyncio
import sys

from anthropic import AsyncAnthropic
from temporalio import activity
from temporalio.client import Client
from temporalio.worker import Worker
from tools import Conversation, Toolbox, shop, targets
from workflow import Agent, Snapshot


def ship(args: shop.ShipArgs) -> str:
    with open("shipped.log", "a") as log:
        print(args.order_id, file=log)
    return "Shipped."


TOOLBOX = Toolbox(shop.TOOLS["ship"].bind(ship))
CLAUDE = AsyncAnthropic(max_retries=0)  # Temporal does the retrying


def snapshot(chat: Conversation) -> Snapshot:
    return Snapshot(chat.save(), bool(chat.pending), chat.done, chat.text)


@activity.defn
async def start(prompt: str) -> Snapshot:
    return snapshot(Conversation(targets.anthropic, TOOLBOX, prompt))


@activity.defn
async def step(saved: str) -> Snapshot:
    """One request to the model, or the calls of one reply."""
    chat = Conversation.load(targets.anthropic, TOOLBOX, saved)
    async with asyncio.TaskGroup() as tasks:
        beating = tasks.create_task(heartbeats())
        await chat.astep(CLAUDE.messages.create, model="claude-sonnet-5-5")
        beating.cancel()
    return snapshot(chat)


async def heartbeats() -> None:
    """When these stop, Temporal knows that the worker has died."""
    while True:
        activity.heartbeat()
        await asyncio.sleep(1)


async def main(address: str = "127.0.0.1:7233") -> None:
    client = await Client.connect(address)
    # With no cache, no workflow waits for the worker that had it last.
    await Worker(
        client,
        task_queue="agent",
        workflows=[Agent],
        activities=[start, step],
        max_cached_workflows=0,
    ).run()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
