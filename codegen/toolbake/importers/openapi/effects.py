"""An operation's `effect`: its method's, or a more cautious one that its English words show.

`POST /account/delete` is destructive, and `GET /sms/send` is a write, which is not retried.
"""

import re
from collections.abc import Iterator
from typing import get_args

from ...diagnostics import Diagnostic
from ...jsonschema.keywords import words
from ...runtime.core.policy import Effect
from ..source_tools import shown
from .description import Operation

_BY_DANGER = get_args(Effect)
_OF_METHOD = {
    "GET": "read", "HEAD": "read", "OPTIONS": "read", "TRACE": "read", "QUERY": "read",
    "PUT": "idempotent", "DELETE": "destructive",
}  # fmt: skip

# In each group, the second list has the verbs that are also common nouns or adjectives.
_DESTROYING = words(
    "delete del remove rm destroy erase purge wipe truncate prune expunge shred obliterate "
    "revoke terminate cancel abort kill discard evict deactivate decommission deprovision "
    "uninstall unregister deregister unlink unpublish overwrite anonymize redact invalidate"
), words(
    "drop clear reset flush empty void ban kick trash close suspend shutdown teardown "
    "rollback"
)
_ACTING_AGAIN = words(
    "send resend submit notify invoke execute append increment decrement toggle pay buy "
    "withdraw redeem consume enqueue dequeue publish generate regenerate rotate renew "
    "restart reboot retry rerun redeploy"
), words(
    "post run exec trigger dispatch deploy launch call dial charge refund transfer "
    "purchase checkout order book invite reply broadcast push pop vote clone duplicate"
)
_CHANGING = words(
    "create add insert modify edit save write rename move assign unassign enable disable "
    "activate approve reject accept confirm subscribe unsubscribe register unlock restore "
    "resume apply attach detach join leave logout signout signup upsert unset unarchive"
), words(
    "set put patch update change upload import install start stop pause lock block mark "
    "merge sync refresh archive grant reserve schedule copy follow open share exchange login"
)
_VERBS = _DESTROYING, _ACTING_AGAIN, _CHANGING
_PLAIN = frozenset(verb for plain, _ in _VERBS for verb in plain)
_READING = words(
    "get list read fetch retrieve return show view find search query describe check count "
    "lookup look download watch preview info"
)
# What a summary may say before its verb.
_OPENING = re.compile(
    r"\w{4,}ly|this|endpoint|operation|method|api|will|to|used?|bulk|batch|force|soft|hard"
)
_FOR_GOOD = re.compile(
    r"(?i)(cannot|can not|can['’]t) be (undone|reversed)|irreversibl[ey]"
)


def effect_of(operation: Operation, text: str) -> str:
    """`text` is its summary and description. A note tells of each guess."""
    usual = _OF_METHOD.get(operation.method, "write")
    guesses = [
        (effect, where, verb)
        for where, verb in _verbs(operation, text, usual == "read")
        if (effect := _effect_of_verb(verb, usual))
    ]
    if usual != "read" and (warning := _FOR_GOOD.search(text)):
        guesses.append(("destructive", "description", warning[0]))
    effect, where, verb = max(
        [(usual, "", ""), *guesses], key=lambda guess: _BY_DANGER.index(guess[0])
    )
    if effect != usual:
        message = (
            f'guessed that {shown(operation.name)} is "{effect}", as the {where} of '
            f'{operation.method} {operation.path} says "{verb}"'
        )
        fix, place = "if it is not, change its `effect`", operation.place
        note = Diagnostic(
            "import-effect", message, place.mark, fix, "note", operation.name
        )
        place.notes.append(note)
    return effect


def _effect_of_verb(verb: str, usual: str) -> str:
    destroys, acts_again, changes = (
        verb in plain or verb in nouns for plain, nouns in _VERBS
    )
    if destroys:
        return "destructive"
    return "write" if acts_again or (changes and usual == "read") else ""


def _verbs(
    operation: Operation, text: str, may_read: bool
) -> Iterator[tuple[str, str]]:
    """The words that stand where a verb does, each with the part that it is from."""
    name = _words(operation.name) if "operationId" in operation.fields else []
    sentence = _words(re.split(r"[.!?]\s|\n", re.sub(r"<\w+>", "", text))[0])
    while sentence and _OPENING.fullmatch(sentence[0]):
        del sentence[0]
    lead = [*map(_stem, sentence[:1])]
    # In "Get the delete marker" and `listRuns`, the rest names what is read.
    reads = may_read and not _READING.isdisjoint([*name[:1], *name[-1:], *lead])
    steps = [
        _words(step)
        for step in re.split(r"[/?#&]", re.sub(r"\{.*?\}", "", operation.path))
    ]
    ending = next(filter(None, reversed(steps)), [])

    for where, phrase in ("name", name), ("summary", sentence):
        for before, word in zip(phrase, phrase[1:], strict=False):
            if before in ("and", "or", "then") and _stem(word) in _PLAIN:
                yield where, _stem(word)
    yield from (("summary", verb) for verb in lead if not reads or verb in _PLAIN)
    yield from (("path", s[0]) for s in steps if len(s) == 1 and s[0] in _PLAIN)
    yield from (("name", v) for v in name[:1] if v in _PLAIN or not _READING & {*lead})
    if not reads:
        yield from (("name", verb) for verb in name if verb in _PLAIN)
        yield from (("path", verb) for verb in ending if verb in _PLAIN)
        # In `updateOrder` and `/order/{id}`, the last word is a noun.
        has_verb = any(group & {*name[:1], *lead} for group in _CHANGING)
        if not has_verb and not operation.path.endswith("}"):
            yield from (("name", verb) for verb in name[-1:])
            yield from (("path", verb) for verb in (*ending[:1], *ending[-1:]))


def _words(text: str) -> list[str]:
    """`bulkDelete`, `bulk-delete` and `BULK_DELETE` each give `bulk` and `delete`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)]


def _stem(word: str) -> str:
    """`deletes` gives `delete`, `pushes` gives `push`, and `empties` gives `empty`."""
    return re.sub(r"(?<=[cs]h)es$|(?<!s)s$", "", re.sub("ies$", "y", word))
