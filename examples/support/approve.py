"""The back office, in a process of its own: python approve.py CHAT_ID CALL_ID yes|no"""

import argparse
import asyncio

import chats

parser = argparse.ArgumentParser(description="Decide a call that waits for approval.")
parser.add_argument("chat_id")
parser.add_argument("call_id")
parser.add_argument("answer", choices=["yes", "no"])
options = parser.parse_args()

try:
    asyncio.run(chats.decide(options.chat_id, options.call_id, options.answer == "yes"))
except chats.Conflict as error:
    raise SystemExit(error) from None
