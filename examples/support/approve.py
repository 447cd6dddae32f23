"""The back office, in a process of its own: python approve.py CHAT_ID CALL_ID yes|no"""

import argparse

import chats

parser = argparse.ArgumentParser(description="Decide a call that waits for approval.")
parser.add_argument("chat_id")
parser.add_argument("call_id")
parser.add_argument("answer", choices=["yes", "no"])
options = parser.parse_args()

try:
    with chats.claimed(options.chat_id) as chat:
        chat.decide(options.call_id, options.answer == "yes")
except (chats.Unavailable, ValueError) as error:
    raise SystemExit(error) from None
