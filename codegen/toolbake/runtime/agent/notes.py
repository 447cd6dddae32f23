"""What a conversation itself tells the model, as opposed to what the user or a tool says."""

from __future__ import annotations

import re

from .wires.model_wire import ANSWER_NOW, GO_ON, IMAGE_CAPTION

NO_RESULT = "No result was recorded for this call: it may or may not have run."
EARLIER_MESSAGES = "[Earlier messages are left out.]"
REMINDER = "Give your final answer by calling {}. An answer in text is not accepted."
LAST_TURN = "No other tool can be called any more. Call {} now, with what you have."
REAL_CALL = (
    "Your reply was text that looks like a tool call, so nothing ran. If you meant to call "
    "the tool, make a real tool call. If not, give your answer again."
)
REPEATED = (
    "You have made this same call {} times in a row, and got the same result each time. "
    "Do not repeat it: use the result, try something else, or tell the user."
)

_ANY_REMINDER = re.compile(re.escape(REMINDER).replace(r"\{\}", r"\S+"))


def is_note(text: str) -> bool:
    """Whether a message with the user's role, which begins with this text, is ours."""
    if text in (ANSWER_NOW, GO_ON, REAL_CALL):
        return True
    return bool(_ANY_REMINDER.fullmatch(text) or IMAGE_CAPTION.fullmatch(text))
