"""What Claude models differ in, on Anthropic's API and on Bedrock alike.

The lists follow `profiles/anthropic.py` of pydantic-ai 2.82. A later model is taken to
be like the newest one there.
"""

import re
from collections.abc import Callable

from .data import Object, peek_objects
from .model_wire import as_dict

_LATER = r"[a-z]+-[6-9]\b"
_FIVE = r"(fable|mythos)-5[-.][1-9]\b|(opus|sonnet)-5[-.][5-9]\b"
_REFUSES_FORCED_CHOICE = re.compile(rf"claude-({_FIVE}|{_LATER})")
_BINDS_THINKING = re.compile(rf"claude-({_FIVE}|haiku-5[-.][5-9]\b|{_LATER})")
# These have a low maximum, or count `max_tokens` against the context window.
_BEFORE_4_5 = re.compile(r"claude-([34]-|v2|instant|(opus|sonnet)-4($|@|-[012]))")

_ANSWER_TOKENS = 4096
_DEFAULT_TOKENS = 16_384  # the SDK demands streaming from 21,334 up


def default_max_tokens(model: str, thinking: object) -> int:
    """Thinking counts toward the limit, and current models think unless told not to."""
    budget = as_dict(thinking).get("budget_tokens")
    needed = _ANSWER_TOKENS + (budget if isinstance(budget, int) else 0)
    return needed if _BEFORE_4_5.search(model) else max(needed, _DEFAULT_TOKENS)


def takes_forced_choice(model: str, thinking: object) -> bool:
    """Adaptive thinking goes with a forced choice; thinking with a budget does not."""
    budgeted = as_dict(thinking).get("type") == "enabled"
    return not (budgeted or _REFUSES_FORCED_CHOICE.search(model))


def without_bound_thinking(
    messages: list[Object], model: str, is_thought: Callable[[Object], bool]
) -> list[Object]:
    """Some models refuse a thinking block once the tools or earlier messages change.

    A message that has no other block stays as it is.
    """
    if not _BINDS_THINKING.search(model):
        return messages
    changed = []
    for message in messages:
        blocks = peek_objects(message, "content")
        kept = [block for block in blocks if not is_thought(block)]
        changed.append(
            {**message, "content": kept} if 0 < len(kept) < len(blocks) else message
        )
    return changed
