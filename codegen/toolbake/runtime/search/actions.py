"""What a request wants done, and what a tool does, by their English verbs.

"List failed runs" shares nearly all its words with `delete_runs`. The verb tells them apart.
"""

import re
from itertools import takewhile

from .terms import spaced

_VERBS = {
    "list": "list search find query filter enumerate browse paginate scroll",
    "get": "get read fetch retrieve show view display describe lookup download check",
    "count": "count",
    "create": "create add new make insert register",
    "update": "update edit modify change set patch replace rename",
    "delete": "delete remove erase drop clear destroy purge revoke",
}
_ACTIONS = {verb: action for action, verbs in _VERBS.items() for verb in verbs.split()}
# Inside a name, as in `uptime_check_delete`, these count only if there is no other verb.
_ALSO_NOUNS = frozenset(
    "list search query filter view show check count new set".split()
)
_READS = "list", "get", "count"
_QUESTIONS = frozenset("what which who where when is are does".split())
_AFTER_THE_OBJECT = frozenset("by for of in on from to with at that".split())
_PLURAL = re.compile(r"all|(?!details).{2,}[^sui]s")
_WORD = re.compile("[a-z]+")

_KINDRED, _UNKNOWN, _OTHER, _UNASKED = 0.85, 0.8, 0.6, 0.8


def action_of_request(text: str) -> str:
    """A key of `_VERBS`, or empty if the text does not say."""
    words = _words(text)
    if words[:2] == ["how", "many"]:
        return "count"
    if words[:2] in (["open", "a"], ["open", "an"]):
        return "create"
    is_question = bool(words) and words[0] in _QUESTIONS
    return _action(["get", *words[1:]] if is_question else words)


def action_of_tool(name: str, description: str, effect: str) -> str:
    """By its name, or else by the word that opens its description, as in "Deletes a file"."""
    first, *rest = _words(description[:200]) or [""]
    verb = next((w for w in (first, first[:-1], first[:-2]) if w in _ACTIONS), "")
    opens = verb and first.removeprefix(verb) in ("", "s", "es")
    words = _words(name)
    plain = [word for at, word in enumerate(words) if not (at and word in _ALSO_NOUNS)]
    action = (
        _action(plain) or _action(words) or (_action([verb, *rest]) if opens else "")
    )
    if effect == "read" and action not in _READS:
        return _action(["get", *words])
    return action


def agreement(wanted: str, done: str) -> float:
    """What is left of the score of a tool that does `done`."""
    if not wanted:
        return _UNASKED if done == "delete" else 1
    if not done:
        return _UNKNOWN
    if wanted == done:
        return 1
    both = {wanted, done}
    return _KINDRED if both <= set(_READS) or both == {"create", "update"} else _OTHER


def _words(text: str) -> list[str]:
    return _WORD.findall(spaced(text).lower())


def _action(words: list[str]) -> str:
    """That of the first verb. To get things, in the plural, is to list them."""
    for at, word in enumerate(words):
        if action := _ACTIONS.get(word):
            things = takewhile(
                lambda w: w not in _AFTER_THE_OBJECT, words[at + 1 : at + 6]
            )
            is_many = action == "get" and any(map(_PLURAL.fullmatch, things))
            return "list" if is_many else action
    return ""
